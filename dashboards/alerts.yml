# Alerts for pmu-agent. They need rules.yml. See docs/dashboards.md.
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
          sum_over_time(instance:pmu_running_seconds:increase1m[10m])
          / (sum_over_time(instance:pmu_enabled_seconds:increase1m[10m]) >= 60) < 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} counts {{ $labels.event }} only
            {{ $value | humanizePercentage }} of the time.
          description: The rest is estimated. Count fewer events, or stop the PMU's other users.

      # The wait is longer than the window, so one burst does not fire it. Some kernels always
      # skip a few switches, and nothing can be done about those.
      - alert: PmuCountsLost
        expr: |
          sum_over_time(instance:pmu_lost:increase1m[10m]) > 0
          unless
              sum_over_time(instance:pmu_lost:increase1m{reason="missed_switch"}[10m])
            < ignoring (reason, event) group_left ()
              0.05 * sum_over_time(instance:pmu_events:increase1m{event="context_switches"}[10m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps losing counts: {{ $labels.reason }}."
          description: Some counts there are missing, or under (unknown). Read the agent's log.

      - alert: PmuAgentDown
        expr: up == 0 and on (job, instance) last_over_time(instance:pmu_model:info[1d])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "pmu-agent on {{ $labels.instance }} does not answer."
          description: Check its service, and that --listen is an address that Prometheus can reach.
