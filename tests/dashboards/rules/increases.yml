# With a scrape each minute, the rules at minute N see the rise from minute N-2 to minute N-1.
rule_files: [../../../dashboards/rules.yml]
tests:
  - name: a new series counts from zero, where rate() misses it
    interval: 15s
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 1+1x40}
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}', values: 0+10x40}
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="1",state="busy"}', values: 0+5x40}
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="1",state="idle"}', values: 0+10x40}
      - {series: 'pmu_comm_cpu_seconds_total{instance="a",comm="old"}', values: 5000+2x40}
      - {series: 'pmu_comm_cpu_seconds_total{instance="a",comm="new"}', values: _x13 7+0x27}
      # In one scrape only, between two evaluations.
      - {series: 'pmu_comm_cpu_seconds_total{instance="a",comm="brief"}', values: _x13 3 stale}
    promql_expr_test:
      - expr: increase(pmu_comm_cpu_seconds_total{comm!="old"}[10m])
        eval_time: 10m
        exp_samples: [{labels: '{instance="a",comm="new"}', value: 0}]
      - expr: sum by (event, comm) (sum_over_time(scope:pmu_events:increase1m[10m]))
        eval_time: 10m
        exp_samples:
          - {labels: '{event="cpu_seconds",comm="old"}', value: 72} # 9 minutes of 8
          - {labels: '{event="cpu_seconds",comm="new"}', value: 7}
          - {labels: '{event="cpu_seconds",comm="brief"}', value: 3}
      - expr: sum by (event) (instance:pmu_events:increase1m)
        eval_time: 10m
        exp_samples: [{labels: '{event="cpu_seconds"}', value: 60}]

  - name: a new target and an outage make no spike
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: _ _ 1 2 3 stale _ _ 7 8}
      - series: pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}
        values: _ _ 600 660 720 stale _ _ 960 1020
      - series: pmu_comm_cpu_seconds_total{instance="a",comm="db"}
        values: _ _ 20 22 24 stale _ _ 32 34
    promql_expr_test:
      - expr: sum(max_over_time(scope:pmu_events:increase1m[12m]))
        eval_time: 12m
        exp_samples: [{labels: '{}', value: 2}]
      - expr: sum(count_over_time(scope:pmu_events:increase1m[12m]))
        eval_time: 12m
        exp_samples: [{labels: '{}', value: 3}]

  - name: a series that returns is not counted twice
    interval: 1m
    input_series:
      - &agent {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 1+1x200}
      - &cpu {series: 'pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}', values: 0+60x200}
      - series: pmu_cgroup_cpu_seconds_total{instance="a",cgroup="/hourly"}
        values: _x5 10 10 stale _x57 20 20 stale _x57 30 30 stale
      # The agent had forgotten its total.
      - series: pmu_cgroup_cpu_seconds_total{instance="a",cgroup="/forgotten"}
        values: _x5 10 stale _x100 4 stale
    promql_expr_test:
      - expr: sum by (cgroup) (sum_over_time(scope:pmu_events:increase1m[3h]))
        eval_time: 3h
        exp_samples:
          - {labels: '{cgroup="/hourly"}', value: 30}
          - {labels: '{cgroup="/forgotten"}', value: 14}

  - name: an old total that was never seen is not one minute's work
    interval: 1m
    input_series:
      - *agent
      - *cpu
      - {series: 'pmu_comm_cpu_seconds_total{instance="a",comm="db"}', values: _x5 9000 9001 9002}
    promql_expr_test:
      - expr: sum(sum_over_time(scope:pmu_events:increase1m[10m]))
        eval_time: 10m
        exp_samples: [{labels: '{}', value: 2}]

  - name: after a restart, a series that returns counts from zero
    interval: 1m
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 1+1x19 1+1x40}
      - {series: 'pmu_agent_overhead_seconds_total{instance="slow"}', values: 1+1x9 _x10 1+1x40}
      - series: pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}
        values: 0+60x19 0+60x40
      - series: pmu_cpu_seconds_total{instance="slow",cpu="0",state="busy"}
        values: 0+60x9 _x10 0+60x40
      - series: pmu_comm_cpu_seconds_total{instance="a",comm="job"}
        values: _x5 10 stale _x30 11 stale
      - series: pmu_comm_cpu_seconds_total{instance="a",comm="until_restart"}
        values: _x18 10 10 stale _x16 12 stale
      - series: pmu_comm_cpu_seconds_total{instance="slow",comm="job"}
        values: _x8 10 10 stale _x26 13 stale
    promql_expr_test:
      - expr: sum by (instance, comm) (sum_over_time(scope:pmu_events:increase1m[1h]))
        eval_time: 1h
        exp_samples:
          - {labels: '{instance="a",comm="job"}', value: 21}
          - {labels: '{instance="a",comm="until_restart"}', value: 22}
          - {labels: '{instance="slow",comm="job"}', value: 23}

  - name: a restart between two scrapes makes no spike
    interval: 15s
    input_series:
      - {series: 'pmu_agent_overhead_seconds_total{instance="a"}', values: 50+1x13 1+1x30}
      - {series: 'pmu_cpu_seconds_total{instance="a",cpu="0",state="busy"}', values: 900+15x13 0+15x30}
      - {series: 'pmu_comm_cpu_seconds_total{instance="a",comm="db"}', values: 30+1x13 _x4 1+1x26}
    promql_expr_test:
      - expr: sum(max_over_time(scope:pmu_events:increase1m[10m]))
        eval_time: 10m
        exp_samples: [{labels: '{}', value: 4}]
      # Of nine minutes, two have scrapes of both runs.
      - expr: sum(count_over_time(instance:pmu_overhead_seconds:increase1m[10m]))
        eval_time: 10m
        exp_samples: [{labels: '{}', value: 7}]

  - name: a pause loses nothing and adds nothing
    interval: 1m
    input_series:
      - *agent
      - series: pmu_cpu_cycles_total{instance="a",cpu="0",state="busy"}
        values: 100+10x4 stale _x9 150+10x4
      - {series: 'pmu_comm_cycles_total{instance="a",comm="db"}', values: 1+1x4 stale _x9 6+1x4}
    promql_expr_test:
      - expr: sum(sum_over_time(scope:pmu_events:increase1m[30m]))
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 9}]
