# Alerts for pmu-agent. The first needs rules.yml. See docs/dashboards.md.
groups:
  - name: pmu-agent-alerts
    interval: 1m
    rules:
      # The root cgroup and the names in parentheses are mixtures, with no IPC of their own.
      - alert: PmuWorkloadIpcLow
        expr: |
          instance_workload:pmu_ipc:ratio10m{workload!~"/|[(].*[)]"}
          / instance_workload:pmu_ipc:baseline < 0.7
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.workload }} on {{ $labels.instance }} runs at
            {{ $value | humanizePercentage }} of its usual IPC.
          description: See the cache-heavy neighbours on its dashboard, and what was deployed.
          dashboard: >-
            /d/pmu-workload?var-workload={{ $labels.workload | urlquery }}&var-instance={{
            $labels.instance | urlquery }}

      # A host that never had the event, such as a VM with no PMU, is not at fault.
      - alert: PmuEventDown
        expr: pmu_event_up == 0 and max_over_time(pmu_event_up[1d]) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has stopped counting {{ $labels.event }}."
          description: Run pmuctl status there. If the agent was left paused, run pmuctl resume.

      - alert: PmuCoverageLow
        expr: |
          increase(pmu_event_running_seconds_total[10m])
          / (increase(pmu_event_enabled_seconds_total[10m]) >= 60) < 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} counts {{ $labels.event }} only
            {{ $value | humanizePercentage }} of the time.
          description: The rest is estimated. Count fewer events, or stop the PMU's other users.

      # The wait is longer than the window, so one burst does not fire it. A host that is nearly idle
      # is held to a tenth of a CPU. A task that keeps changing its labels loses only its own, and
      # a CPU that samples to keep its budget always leaves a little unexplained.
      - alert: PmuCountsLost
        expr: |
          rate(pmu_agent_lost_seconds_total{reason!~"restless_labels|unsampled"}[10m])
          / ignoring (reason) group_left () clamp_min(
              sum without (cpu, state) (rate(pmu_cpu_seconds_total{state="busy"}[10m])), 0.1)
          > 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} loses counts of {{ $value | humanizePercentage }} of its CPU
            time: {{ $labels.reason }}.
          description: Some counts there are missing, or under (unknown). Read the agent's log.

      - alert: PmuAgentDown
        expr: up == 0 and on (job, instance) last_over_time(pmu_agent_build_info[1d])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "pmu-agent on {{ $labels.instance }} does not answer."
          description: Check its service, and that --listen is an address that Prometheus can reach.
