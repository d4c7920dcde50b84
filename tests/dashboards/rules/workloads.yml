rule_files: [../../../dashboards/rules.yml]
group_eval_order: [pmu-agent-names, pmu-agent-baselines]
tests:
  - name: a container that Kubernetes names is a workload of its own
    interval: 1m
    input_series:
      # The target's own namespace and container must not name anything.
      - {series: 'pmu_cpu_info{instance="a",namespace="mon",container="agent",cpu="0",model="m"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="a",namespace="mon",container="agent",event="cycles"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="a",namespace="mon",container="agent",event="instructions"}', values: 1+0x20}
      - {series: 'pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/db",workload="db.service"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/db"}', values: 0+60x20}
      - {series: 'pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/db/child",workload="db.service"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/db/child"}', values: 0+120x20}
      - {series: 'pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/api",container_id="a1",workload="(containers)"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/api"}', values: 0+240x20}
      - {series: 'pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/init",container_id="b2",workload="(containers)"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/init"}', values: 0+480x20}
      - {series: 'pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/sandbox",container_id="c3",workload="(containers)"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/sandbox"}', values: 0+960x20}
      - series: kube_pod_container_info{instance="k1",namespace="shop",container="api",container_id="cri-o://a1"}
        values: 1+0x20
      - series: kube_pod_container_info{instance="k2",namespace="shop",container="api",container_id="cri-o://a1"}
        values: 1+0x20
      - series: kube_pod_init_container_info{namespace="shop",container="migrate",container_id="containerd://b2"}
        values: _x15 1 1 stale
      - series: kube_pod_container_info{namespace="shop",container="pending"}
        values: 1+0x20
    promql_expr_test:
      - expr: sum by (workload) (instance_workload:pmu_cycles:rate10m)
        eval_time: 20m
        exp_samples:
          - {labels: '{workload="db.service"}', value: 3}
          - {labels: '{workload="shop/api"}', value: 4}
          - {labels: '{workload="shop/migrate"}', value: 8}
          - {labels: '{workload="(containers)"}', value: 16}

  - name: IPC needs both events throughout, and a minimum count
    interval: 1m
    input_series:
      - {series: 'pmu_cpu_info{instance="both",cpu="0",model="m"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="both",event="cycles"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="both",event="instructions"}', values: 1+0x20}
      - {series: 'pmu_cgroup_info{instance="both",cgroup="/db",workload="/db"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="both",cgroup="/db"}', values: 0+6e9x20}
      - {series: 'pmu_cgroup_instructions_total{instance="both",cgroup="/db"}', values: 0+9e9x20}
      - {series: 'pmu_cgroup_info{instance="both",cgroup="/idle",workload="/idle"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="both",cgroup="/idle"}', values: 0+900x20}
      - {series: 'pmu_cgroup_instructions_total{instance="both",cgroup="/idle"}', values: 0+9x20}
      - {series: 'pmu_cpu_info{instance="cycles",cpu="0",model="m"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="cycles",event="cycles"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="cycles",event="instructions"}', values: 0+0x20}
      - {series: 'pmu_cgroup_info{instance="cycles",cgroup="/db",workload="/db"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="cycles",cgroup="/db"}', values: 0+7e9x20}
      - {series: 'pmu_cpu_info{instance="late",cpu="0",model="m"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="late",event="cycles"}', values: 1+0x20}
      - {series: 'pmu_event_up{instance="late",event="instructions"}', values: _x15 1+0x5}
      - {series: 'pmu_cgroup_info{instance="late",cgroup="/db",workload="/db"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="late",cgroup="/db"}', values: 0+7e9x20}
      - {series: 'pmu_cgroup_instructions_total{instance="late",cgroup="/db"}', values: _x15 0+7e9x5}
    promql_expr_test:
      - expr: sum by (instance, workload) (instance_workload:pmu_ipc:ratio10m)
        eval_time: 20m
        exp_samples: [{labels: '{instance="both",workload="/db"}', value: 1.5}]
