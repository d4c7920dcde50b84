# Recording rules for pmu-agent: Kubernetes's names for workloads, and each workload's usual IPC.
# See docs/dashboards.md. The rules of a group depend on their order.
groups:
  - name: pmu-agent-names
    interval: 15s
    rules:
      # kube-state-metrics forgets a pod at once, and may run more than one replica.
      - record: container:pmu_workload:info
        expr: |
          topk by (container_id) (1, group by (container_id, workload) (
            label_join(
              label_replace(
                last_over_time(
                  {__name__=~"kube_pod_(init_)?container_info", container_id!=""}[5m]),
                "container_id", "$1", "container_id", ".+://(.+)"),
              "workload", "/", "namespace", "container")
          ))

      # Where there is such a row, it replaces the workload in pmu_cgroup_info.
      - record: cgroup:pmu_container:info
        expr: |
          group by (job, instance, cgroup, container_id) (pmu_cgroup_info{container_id!=""})
          * on (container_id) group_left (workload) container:pmu_workload:info

  - name: pmu-agent-baselines
    interval: 1m
    rules:
      # The hosts that counted both events for equally long, so that their rates may be divided. A
      # host with several CPU models goes by that of CPU 0.
      - record: instance:pmu_model:info
        expr: |
          group without () (topk by (job, instance) (1,
              2 * group by (job, instance, model) (last_over_time(pmu_cpu_info{cpu="0"}[2m]))
            or
              group by (job, instance, model) (last_over_time(pmu_cpu_info[2m]))
          ))
          and on (job, instance) abs(
              sum_over_time(pmu_event_up{event="cycles"}[10m])
            / ignoring (event) sum_over_time(pmu_event_up{event="instructions"}[10m]) - 1
          ) < 0.01

      - record: instance_workload:pmu_cycles:rate10m
        expr: |
          sum by (job, instance, workload) (
              rate(pmu_cgroup_cycles_total[10m])
            * on (job, instance, cgroup) group_left (workload) (
                last_over_time(cgroup:pmu_container:info[10m])
              or on (job, instance, cgroup)
                last_over_time(pmu_cgroup_info{workload!=""}[10m]))
          ) * on (job, instance) group_left (model) instance:pmu_model:info > 0

      - record: instance_workload:pmu_instructions:rate10m
        expr: |
          sum by (job, instance, workload) (
              rate(pmu_cgroup_instructions_total[10m])
            * on (job, instance, cgroup) group_left (workload) (
                last_over_time(cgroup:pmu_container:info[10m])
              or on (job, instance, cgroup)
                last_over_time(pmu_cgroup_info{workload!=""}[10m]))
          ) * on (job, instance) group_left (model) instance:pmu_model:info
          and instance_workload:pmu_cycles:rate10m

      - record: instance_workload:pmu_ipc:ratio10m
        expr: |
          sum without (model) (
              instance_workload:pmu_instructions:rate10m
            / (instance_workload:pmu_cycles:rate10m >= 1e10 / 600))

      # A baseline holds for one CPU model, on whichever hosts the workload ran.
      - record: model_workload:pmu_cycles:rate10m
        expr: sum without (instance) (instance_workload:pmu_cycles:rate10m)

      - record: model_workload:pmu_instructions:rate10m
        expr: sum without (instance) (instance_workload:pmu_instructions:rate10m)

      # The last hour is left out, so that a fall does not become its own baseline.
      - record: model_workload:pmu_ipc:baseline
        expr: |
          sum_over_time(model_workload:pmu_instructions:rate10m[1d] offset 1h)
          / (sum_over_time(model_workload:pmu_cycles:rate10m[1d] offset 1h) >= 1e11 / 60)
          and count_over_time(model_workload:pmu_cycles:rate10m[1d] offset 1h) >= 60

      - record: instance_workload:pmu_ipc:baseline
        expr: |
          sum without (model) (
              0 * instance_workload:pmu_cycles:rate10m
            + on (job, model, workload) group_left () model_workload:pmu_ipc:baseline)
          and instance_workload:pmu_ipc:ratio10m
