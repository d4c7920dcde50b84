rule_files: [../../../dashboards/rules.yml, ../../../dashboards/alerts.yml]
group_eval_order: [pmu-agent-names, pmu-agent-baselines, pmu-agent-alerts]
tests:
  # After three hours at an IPC of 2 on `old`, shop/api moves to new containers on three hosts.
  - name: a baseline survives a redeploy, and holds for one CPU model
    interval: 1m
    input_series:
      - {series: 'kube_pod_container_info{namespace="shop",container="api",container_id="x://1"}', values: 1+0x180}
      - {series: 'kube_pod_container_info{namespace="shop",container="api",container_id="x://2"}', values: _x180 1+0x40}
      - {series: 'pmu_event_up{instance="old",event="cycles"}', values: 1+0x220}
      - {series: 'pmu_event_up{instance="old",event="instructions"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="old",cpu="0",model="big"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="old",cpu="1",model="little"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/1",container_id="1",workload="(containers)"}', values: 1+0x180}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/1"}', values: 0+1e10x180}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/1"}', values: 0+2e10x180}
      # These fall too, but one was nearly idle, one is a mixture and one has too little history.
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/woken",workload="/woken"}', values: 1+0x220}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/woken"}', values: 0+1e6x179 1e10+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/woken"}', values: 0+2e6x179 1e9+1e9x40}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="(other)",workload="(other)"}', values: 1+0x220}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="(other)"}', values: 0+1e10x220}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="(other)"}', values: 0+2e10x179 36e11+1e9x40}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/young",workload="/young"}', values: _x120 1+0x100}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/young"}', values: _x120 0+1e10x100}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/young"}', values: _x120 0+2e10x59 12e11+1e9x40}
      - {series: 'pmu_event_up{instance="crowded",event="cycles"}', values: 1+0x220}
      - {series: 'pmu_event_up{instance="crowded",event="instructions"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="crowded",cpu="4",model="big"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="crowded",cgroup="/2",container_id="2",workload="(containers)"}', values: _x180 1+0x40}
      - {series: 'pmu_cgroup_cycles_total{instance="crowded",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="crowded",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_event_up{instance="healthy",event="cycles"}', values: 1+0x220}
      - {series: 'pmu_event_up{instance="healthy",event="instructions"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="healthy",cpu="0",model="big"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="healthy",cgroup="/2",container_id="2",workload="(containers)"}', values: _x180 1+0x40}
      - {series: 'pmu_cgroup_cycles_total{instance="healthy",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="healthy",cgroup="/2"}', values: _x180 0+16e9x40}
      - {series: 'pmu_event_up{instance="slower",event="cycles"}', values: 1+0x220}
      - {series: 'pmu_event_up{instance="slower",event="instructions"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="slower",cpu="0",model="little"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="slower",cgroup="/2",container_id="2",workload="(containers)"}', values: _x180 1+0x40}
      - {series: 'pmu_cgroup_cycles_total{instance="slower",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="slower",cgroup="/2"}', values: _x180 0+1e10x40}
    alert_rule_test:
      - {alertname: PmuWorkloadIpcLow, eval_time: 190m, exp_alerts: []}
      - alertname: PmuWorkloadIpcLow
        eval_time: 215m
        exp_alerts:
          - exp_labels: {severity: warning, instance: crowded, workload: shop/api}
            exp_annotations:
              summary: shop/api on crowded runs at 50% of its usual IPC.
              description: See the cache-heavy neighbours on its dashboard, and what was deployed.
              dashboard: /d/pmu-workload?var-workload=shop%2Fapi&var-instance=crowded

  - name: an event is down only if it was up, and stays down
    interval: 1m
    input_series:
      - {series: 'pmu_event_up{instance="broken",event="cycles"}', values: 1+0x9 0+0x30}
      - {series: 'pmu_event_up{instance="no_pmu",event="cycles"}', values: 0+0x40}
      - {series: 'pmu_event_up{instance="paused",event="cycles"}', values: 1+0x29 0+0x10}
    alert_rule_test:
      - alertname: PmuEventDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: broken, event: cycles}
            exp_annotations:
              summary: broken has stopped counting cycles.
              description: Run pmuctl status there. If the agent was left paused, run pmuctl resume.

  - name: poor coverage
    interval: 1m
    input_series:
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="poor"}', values: 0+60x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="poor"}', values: 0+15x40}
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="fair"}', values: 0+60x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="fair"}', values: 0+45x40}
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="paused"}', values: 60+0x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="paused"}', values: 9+0x40}
    alert_rule_test:
      - alertname: PmuCoverageLow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, event: poor}
            exp_annotations:
              summary: a counts poor only 25% of the time.
              description: The rest is estimated. Count fewer events, or stop the PMU's other users.

  - name: losses matter as a share of the CPU time, and only if they go on
    interval: 1m
    input_series:
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}', values: 0+30x40}
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="1",state="busy"}', values: 0+30x40}
      - {series: 'pmu_agent_lost_seconds_total{instance="a",reason="records_full"}', values: 0+3x40}
      - {series: 'pmu_agent_lost_seconds_total{instance="a",reason="unknown_cgroup"}', values: 0+0.001x40}
      - {series: 'pmu_agent_lost_seconds_total{instance="a",reason="restless_labels"}', values: 0+30x40}
      - {series: 'pmu_agent_lost_seconds_total{instance="a",reason="throttled"}', values: 0+0x9 50+0x30}
      - {series: 'pmu_cpu_seconds_total{instance="idle",cpu="0",state="busy"}', values: 0+0.01x40}
      - {series: 'pmu_agent_lost_seconds_total{instance="idle",reason="missed_switch"}', values: 0+0.001x40}
    promql_expr_test:
      - expr: count by (reason, alertstate) (count_over_time(ALERTS{reason!="records_full"}[40m]))
        eval_time: 40m
        exp_samples: [{labels: '{reason="throttled",alertstate="pending"}', value: 1}]
    alert_rule_test:
      - alertname: PmuCountsLost
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: records_full}
            exp_annotations:
              summary: "a loses counts of 5% of its CPU time: records_full."
              description: Some counts there are missing, or under (unknown). Read the agent's log.

  - name: only an agent's target is an agent that is down
    interval: 1m
    input_series:
      - {series: 'up{job="pmu",instance="a"}', values: 1+0x9 0+0x30}
      - {series: 'pmu_agent_build_info{job="pmu",instance="a"}', values: 1+0x9 stale}
      - {series: 'up{job="node",instance="a"}', values: 1+0x9 0+0x30}
    alert_rule_test:
      - alertname: PmuAgentDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: pmu, instance: a}
            exp_annotations:
              summary: pmu-agent on a does not answer.
              description: Check its service, and that --listen is an address that Prometheus can reach.
