rule_files: [../../../dashboards/rules.yml]
tests:
  - name: a workload is a container of a namespace, a unit or a path
    interval: 1m
    input_series:
      # The target's own namespace and container must not name anything.
      - series: pmu_agent_overhead_seconds_total{instance="a",namespace="mon",container="agent"}
        values: 1+1x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/db",unit="db.service"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/db"}
        values: 0+1x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/db/child",unit="db.service"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/db/child"}
        values: 0+2x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/api",unit="crio.scope",container_id="a1",pod_uid="p"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/api"}
        values: 0+4x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/init",container_id="b2",pod_uid="p"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/init"}
        values: 0+8x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/sandbox",unit="containerd.service",container_id="c3",pod_uid="p"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/sandbox"}
        values: 0+16x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/docker",unit="docker-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa.scope",container_id="aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/docker"}
        values: 0+32x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/cgroupfs",container_id="d4"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/cgroupfs"}
        values: 0+64x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="/quadlet",unit="web.service",container_id="e5"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="/quadlet"}
        values: 0+128x5
      - series: pmu_cgroup_info{instance="a",namespace="mon",container="agent",cgroup="(other)"}
        values: 1+0x5
      - series: pmu_cgroup_cycles_total{instance="a",namespace="mon",container="agent",cgroup="(other)"}
        values: 0+256x5
      - series: kube_pod_container_info{instance="k1",namespace="shop",container="api",container_id="cri-o://a1"}
        values: 1+0x5
      - series: kube_pod_container_info{instance="k2",namespace="shop",container="api",container_id="cri-o://a1"}
        values: 1+0x5
      - series: kube_pod_init_container_info{namespace="shop",container="migrate",container_id="containerd://b2"}
        values: 1 1 stale
      - series: kube_pod_container_info{namespace="shop",container="pending"}
        values: 1+0x5
    promql_expr_test:
      - expr: sum by (workload) (instance_workload:pmu_events:increase1m)
        eval_time: 5m
        exp_samples:
          - {labels: '{workload="db.service"}', value: 3}
          - {labels: '{workload="shop/api"}', value: 4}
          - {labels: '{workload="shop/migrate"}', value: 8}
          - {labels: '{workload="(containers)"}', value: 112}
          - {labels: '{workload="web.service"}', value: 128}
          - {labels: '{workload="(other)"}', value: 256}

  - name: a ratio takes both sides from the same hosts, and needs a minimum count
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="both"}', values: 1+1x20}
      - {series: 'pmu_cpu_cycles_total{instance="both",state="busy"}', values: 0+2e9x20}
      - {series: 'pmu_cpu_instructions_total{instance="both",state="busy"}', values: 0+3e9x20}
      - {series: 'pmu_cgroup_info{instance="both",cgroup="/db"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="both",cgroup="/db"}', values: 0+2e9x20}
      - {series: 'pmu_cgroup_instructions_total{instance="both",cgroup="/db"}', values: 0+3e9x20}
      - {series: 'pmu_cgroup_info{instance="both",cgroup="/idle"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="both",cgroup="/idle"}', values: 0+900x20}
      - {series: 'pmu_cgroup_instructions_total{instance="both",cgroup="/idle"}', values: 0+9x20}
      - {series: 'pmu_agent_overhead_seconds_total{instance="cycles"}', values: 1+1x20}
      - {series: 'pmu_cpu_cycles_total{instance="cycles",state="busy"}', values: 0+7e9x20}
      - {series: 'pmu_cgroup_info{instance="cycles",cgroup="/db"}', values: 1+0x20}
      - {series: 'pmu_cgroup_cycles_total{instance="cycles",cgroup="/db"}', values: 0+7e9x20}
      - {series: 'pmu_agent_overhead_seconds_total{instance="misses"}', values: 1+1x20}
      - {series: 'pmu_cpu_cache_misses_total{instance="misses",state="busy"}', values: 0+1e6x20}
      - {series: 'pmu_cpu_instructions_total{instance="misses",state="busy"}', values: 0+4e9x20}
    promql_expr_test:
      - expr: |
          sum by (event) (instance:pmu_paired_instructions:increase1m)
          / sum by (event) (instance:pmu_paired_events:increase1m)
        eval_time: 20m
        exp_samples:
          - {labels: '{event="cycles"}', value: 1.5}
          - {labels: '{event="cache_misses"}', value: 4000}
      - expr: |
          sum(instance_workload:pmu_paired_instructions:increase1m{workload="/db"})
          / sum(instance_workload:pmu_paired_events:increase1m{workload="/db"})
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1.5}]
      - expr: sum by (instance, workload) (instance_workload:pmu_ipc:ratio10m)
        eval_time: 20m
        exp_samples: [{labels: '{instance="both",workload="/db"}', value: 1.5}]

  - name: an event of one kind of core is recorded, and is not divided by the instructions of all
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 1+1x9}
      - {series: 'pmu_event_info{instance="a",event="l1_misses",core_type="cpu_core"}', values: 1+0x9}
      - {series: 'pmu_cpu_instructions_total{instance="a",cpu="0",state="busy"}', values: 0+1e9x9}
      - {series: 'pmu_cpu_instructions_total{instance="a",cpu="1",state="busy"}', values: 0+1e9x9}
      - {series: 'pmu_cpu_l1_misses_total{instance="a",cpu="0",state="busy"}', values: 0+7e6x9}
      - {series: 'pmu_cpu_cache_misses_total{instance="a",cpu="0",state="busy"}', values: 0+1e6x9}
      - {series: 'pmu_cgroup_info{instance="a",cgroup="/db"}', values: 1+0x9}
      - {series: 'pmu_cgroup_instructions_total{instance="a",cgroup="/db"}', values: 0+2e9x9}
      - {series: 'pmu_cgroup_cache_misses_total{instance="a",cgroup="/db"}', values: 0+1e6x9}
      - series: pmu_cgroup_l1_misses_total{instance="a",cgroup="/db",core_type="cpu_core"}
        values: 0+7e6x9
    promql_expr_test:
      - expr: count by (event) ({__name__=~"instance.*:pmu_paired_.+"})
        eval_time: 9m
        exp_samples: [{labels: '{event="cache_misses"}', value: 4}]
      - expr: sum by (core_type) (instance_workload:pmu_events:increase1m{event="l1_misses"})
        eval_time: 9m
        exp_samples: [{labels: '{core_type="cpu_core"}', value: 7e6}]
