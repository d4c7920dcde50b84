rule_files: [../../../dashboards/rules.yml, ../../../dashboards/alerts.yml]
group_eval_order: [pmu-agent, pmu-agent-alerts]
tests:
  # After three hours at an IPC of 2 on `old`, shop/api moves to new containers on three hosts.
  - name: a baseline survives a redeploy, and holds for one CPU model
    interval: 1m
    input_series:
      - {series: 'kube_pod_container_info{namespace="shop",container="api",container_id="x://1"}', values: 1+0x180}
      - {series: 'kube_pod_container_info{namespace="shop",container="api",container_id="x://2"}', values: _x180 1+0x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="old"}', values: 1+1x220}
      - {series: 'pmu_cpu_info{instance="old",cpu="0",model="big"}', values: 1+0x220}
      - {series: 'pmu_cpu_info{instance="old",cpu="1",model="little"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/1",container_id="1"}', values: 1+0x180}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/1"}', values: 0+1e10x180}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/1"}', values: 0+2e10x180}
      # These fall too, but one was nearly idle, one is a mixture and one has too little history.
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/woken"}', values: 1+0x220}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/woken"}', values: 0+1e6x179 1e10+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/woken"}', values: 0+2e6x179 1e9+1e9x40}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="(other)"}', values: 1+0x220}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="(other)"}', values: 0+1e10x220}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="(other)"}', values: 0+2e10x179 36e11+1e9x40}
      - {series: 'pmu_cgroup_info{instance="old",cgroup="/young"}', values: _x120 1+0x100}
      - {series: 'pmu_cgroup_cycles_total{instance="old",cgroup="/young"}', values: _x120 0+1e10x100}
      - {series: 'pmu_cgroup_instructions_total{instance="old",cgroup="/young"}', values: _x120 0+2e10x59 12e11+1e9x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="crowded"}', values: 1+1x220}
      - {series: 'pmu_cpu_info{instance="crowded",cpu="4",model="big"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="crowded",cgroup="/2",container_id="2"}', values: _x180 1+0x40}
      - {series: 'pmu_cgroup_cycles_total{instance="crowded",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="crowded",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="healthy"}', values: 1+1x220}
      - {series: 'pmu_cpu_info{instance="healthy",cpu="0",model="big"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="healthy",cgroup="/2",container_id="2"}', values: _x180 1+0x40}
      - {series: 'pmu_cgroup_cycles_total{instance="healthy",cgroup="/2"}', values: _x180 0+1e10x40}
      - {series: 'pmu_cgroup_instructions_total{instance="healthy",cgroup="/2"}', values: _x180 0+16e9x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="slower"}', values: 1+1x220}
      - {series: 'pmu_cpu_info{instance="slower",cpu="0",model="little"}', values: 1+0x220}
      - {series: 'pmu_cgroup_info{instance="slower",cgroup="/2",container_id="2"}', values: _x180 1+0x40}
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

  - name: poor coverage, and losses that go on
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 1+1x40}
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="poor"}', values: 0+60x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="poor"}', values: 0+15x40}
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="fair"}', values: 0+60x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="fair"}', values: 0+45x40}
      - {series: 'pmu_event_enabled_seconds_total{instance="a",event="paused"}', values: 60+0x40}
      - {series: 'pmu_event_running_seconds_total{instance="a",event="paused"}', values: 9+0x40}
      - {series: 'pmu_agent_lost_total{instance="a",reason="records_full"}', values: 0+3x40}
      - {series: 'pmu_agent_lost_total{instance="a",reason="throttled"}', values: 0+0x9 500+0x30}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing",reason="throttled"}[40m])
        eval_time: 40m
        exp_samples: []
    alert_rule_test:
      - alertname: PmuCoverageLow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, event: poor}
            exp_annotations:
              summary: a counts poor only 25% of the time.
              description: The rest is estimated. Count fewer events, or stop the PMU's other users.
      - alertname: PmuCountsLost
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: records_full}
            exp_annotations:
              summary: "a keeps losing counts: records_full."
              description: Some counts there are missing, or under (unknown). Read the agent's log.

  - name: missed switches matter only as a share of all switches
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="few"}', values: 1+1x40}
      - {series: 'pmu_cpu_context_switches_total{instance="few",state="busy"}', values: 0+1000x40}
      - {series: 'pmu_agent_lost_total{instance="few",reason="missed_switch"}', values: 0+10x40}
      - {series: 'pmu_agent_lost_total{instance="few",reason="read_failed"}', values: 0+10x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="many"}', values: 1+1x40}
      - {series: 'pmu_cpu_context_switches_total{instance="many",state="busy"}', values: 0+1000x40}
      - {series: 'pmu_agent_lost_total{instance="many",reason="missed_switch"}', values: 0+100x40}
    promql_expr_test:
      - expr: count by (instance, reason) (ALERTS{alertname="PmuCountsLost",alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{instance="few",reason="read_failed"}', value: 1}
          - {labels: '{instance="many",reason="missed_switch"}', value: 1}

  - name: only an agent's target is an agent that is down
    interval: 1m
    input_series:
      - {series: 'up{job="pmu",instance="a"}', values: 1+0x9 0+0x30}
      - {series: 'pmu_cpu_info{job="pmu",instance="a",cpu="0",model="big"}', values: 1+0x9 stale}
      - {series: 'up{job="node",instance="a"}', values: 1+0x9 0+0x30}
    alert_rule_test:
      - alertname: PmuAgentDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: pmu, instance: a}
            exp_annotations:
              summary: pmu-agent on a does not answer.
              description: Check its service, and that --listen is an address that Prometheus can reach.
