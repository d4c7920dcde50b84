# Recording rules for pmu-agent, on which the dashboards and alerts are built.
# See docs/dashboards.md.
#
# Each increase is the last value in this minute less the last value in the minute before. Both
# minutes end 15 s early, so that no scrape in them is still on its way. The rules depend on
# their order and on the interval.
groups:
  - name: pmu-agent
    interval: 1m
    rules:
      - record: instance:pmu_restarted:info
        expr: |
          group without () (
              resets(pmu_agent_overhead_seconds_total[2m] offset 15s) > 0
            or
                min_over_time(pmu_agent_overhead_seconds_total[1m] offset 15s)
              < last_over_time(pmu_agent_overhead_seconds_total[1h] offset 75s)
          )

      # Present only if the same run of the agent answered in both minutes. The other increases
      # require it, so a first scrape, an outage or a restart makes a gap and never a spike.
      - record: instance:pmu_overhead_seconds:increase1m
        expr: |
          last_over_time(pmu_agent_overhead_seconds_total[1m] offset 15s)
          - last_over_time(pmu_agent_overhead_seconds_total[1m] offset 75s)
          unless instance:pmu_restarted:info

      - record: instance:pmu_lost:increase1m
        expr: |
          last_over_time(pmu_agent_lost_total[1m] offset 15s)
          - last_over_time(pmu_agent_lost_total[1m] offset 75s) >= 0
          and ignoring (reason) instance:pmu_overhead_seconds:increase1m

      - record: instance:pmu_enabled_seconds:increase1m
        expr: |
          last_over_time(pmu_event_enabled_seconds_total[1m] offset 15s)
          - last_over_time(pmu_event_enabled_seconds_total[1m] offset 75s) >= 0
          and ignoring (event) instance:pmu_overhead_seconds:increase1m

      - record: instance:pmu_running_seconds:increase1m
        expr: |
          last_over_time(pmu_event_running_seconds_total[1m] offset 15s)
          - last_over_time(pmu_event_running_seconds_total[1m] offset 75s) >= 0
          and instance:pmu_enabled_seconds:increase1m

      # Everything but the idle task. The family's name becomes the label `event`.
      - record: instance:pmu_events:increase1m
        expr: |
          label_replace(
            sum without (cpu, state) (
                label_replace(
                  last_over_time({__name__=~"pmu_cpu_.+_total", state="busy"}[1m] offset 15s),
                  "event", "$1", "__name__", "pmu_cpu_(.+)_total")
              - label_replace(
                  last_over_time({__name__=~"pmu_cpu_.+_total", state="busy"}[1m] offset 75s),
                  "event", "$1", "__name__", "pmu_cpu_(.+)_total")
              >= 0
            ),
            "event", "cpu_seconds", "event", "seconds")
          and ignoring (event) instance:pmu_overhead_seconds:increase1m

      # A name or cgroup that comes back, as a nightly job does, continues its total. This keeps
      # one sample of that total when its series ends, and a zero once the agent has restarted.
      - record: scope:pmu_events:retired
        expr: |
          0 * (last_over_time(scope:pmu_events:retired[8d]) > 0)
            and ignoring (cgroup, comm, core_type, event) instance:pmu_restarted:info
          or
            label_replace(
              last_over_time({__name__=~"pmu_(cgroup|comm)_.+_total"}[1m] offset 75s),
              "event", "$1", "__name__", "pmu_[a-z]+_(.+)_total")
            unless label_replace(
              last_over_time({__name__=~"pmu_(cgroup|comm)_.+_total"}[1m] offset 15s),
              "event", "$1", "__name__", "pmu_[a-z]+_(.+)_total")
            unless ignoring (cgroup, comm, core_type, event) instance:pmu_restarted:info

      # By `cgroup`, and by `comm`. A series with no earlier value counts from zero, unless that
      # would be more than its whole host counted in the minute.
      - record: scope:pmu_events:increase1m
        expr: |
          (
              label_replace(
                last_over_time({__name__=~"pmu_(cgroup|comm)_.+_total"}[1m] offset 15s),
                "event", "$1", "__name__", "pmu_[a-z]+_(.+)_total")
              - (
                label_replace(
                  last_over_time({__name__=~"pmu_(cgroup|comm)_.+_total"}[1m] offset 75s),
                  "event", "$1", "__name__", "pmu_[a-z]+_(.+)_total")
                or last_over_time(scope:pmu_events:retired[8d])
              ) >= 0
            or
              label_replace(
                last_over_time({__name__=~"pmu_(cgroup|comm)_.+_total"}[1m] offset 15s),
                "event", "$1", "__name__", "pmu_[a-z]+_(.+)_total")
              <= ignoring (cgroup, comm, core_type) group_left ()
                1.001 * instance:pmu_events:increase1m
          )
          and ignoring (cgroup, comm, core_type, event) instance:pmu_overhead_seconds:increase1m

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

      # The first that applies: namespace/container; "(containers)" for those that nothing names
      # for longer than they run; the systemd unit; the path.
      - record: cgroup:pmu_workload:info
        expr: |
          group without (unit, container_id, pod_uid) (
              last_over_time(pmu_cgroup_info[1m] offset 15s)
              * on (container_id) group_left (workload) container:pmu_workload:info
            or ignoring (workload)
              label_replace(
                  last_over_time(pmu_cgroup_info{pod_uid!=""}[1m] offset 15s)
                or
                  last_over_time(pmu_cgroup_info{container_id!="", unit=""}[1m] offset 15s)
                or
                  last_over_time(pmu_cgroup_info{unit=~".*[0-9a-f]{64}.scope"}[1m] offset 15s),
                "workload", "(containers)", "", "")
            or ignoring (workload)
              label_replace(
                label_join(last_over_time(pmu_cgroup_info[1m] offset 15s), "workload", "", "cgroup"),
                "workload", "$1", "unit", "(.+)")
          )

      - record: instance_workload:pmu_events:increase1m
        expr: |
          sum without (cgroup) (
              scope:pmu_events:increase1m{cgroup!=""}
            * ignoring (core_type, event, workload) group_left (workload) cgroup:pmu_workload:info
          )

      # The two sides of each ratio to instructions. Both exist only where and when both events
      # were counted, so their sums over any hosts and any time may be divided. An event that only
      # some kinds of core count has no pair; by workload, its label `core_type` sees to that.
      - record: instance:pmu_paired_events:increase1m
        expr: |
          instance:pmu_events:increase1m{event=~"cycles|.+_misses"}
          and ignoring (event) instance:pmu_events:increase1m{event="instructions"}
          unless on (job, instance, event) last_over_time(pmu_event_info{core_type!=""}[2m])

      - record: instance:pmu_paired_instructions:increase1m
        expr: |
          0 * instance:pmu_paired_events:increase1m
          + ignoring (event) group_left () instance:pmu_events:increase1m{event="instructions"}

      - record: instance_workload:pmu_paired_events:increase1m
        expr: |
          instance_workload:pmu_events:increase1m{event=~"cycles|.+_misses"}
          and ignoring (event) instance_workload:pmu_events:increase1m{event="instructions"}

      - record: instance_workload:pmu_paired_instructions:increase1m
        expr: |
          0 * instance_workload:pmu_paired_events:increase1m
          + ignoring (event) group_left ()
            instance_workload:pmu_events:increase1m{event="instructions"}

      # A baseline holds for one CPU model, on whichever hosts the workload ran. A host that
      # has several models goes by that of CPU 0.
      - record: instance:pmu_model:info
        expr: |
          group without () (topk by (job, instance) (1,
              2 * group by (job, instance, model) (last_over_time(pmu_cpu_info{cpu="0"}[2m]))
            or
              group by (job, instance, model) (last_over_time(pmu_cpu_info[2m]))
          ))

      - record: model_workload:pmu_paired_cycles:increase1m
        expr: |
          sum by (job, model, workload) (
              instance_workload:pmu_paired_events:increase1m{event="cycles"}
            * on (job, instance) group_left (model) instance:pmu_model:info
          ) > 0

      - record: model_workload:pmu_paired_instructions:increase1m
        expr: |
          sum by (job, model, workload) (
              instance_workload:pmu_paired_instructions:increase1m{event="cycles"}
            * on (job, instance) group_left (model) instance:pmu_model:info
          )
          and model_workload:pmu_paired_cycles:increase1m

      # The last hour is left out, so that a fall does not become its own baseline.
      - record: model_workload:pmu_ipc:baseline
        expr: |
          sum_over_time(model_workload:pmu_paired_instructions:increase1m[1d] offset 1h)
          / (sum_over_time(model_workload:pmu_paired_cycles:increase1m[1d] offset 1h) >= 1e11)
          and count_over_time(model_workload:pmu_paired_cycles:increase1m[1d] offset 1h) >= 60

      - record: instance_workload:pmu_ipc:ratio10m
        expr: |
          sum by (job, instance, workload) (sum_over_time(
            instance_workload:pmu_paired_instructions:increase1m{event="cycles"}[10m]))
          / (sum by (job, instance, workload) (sum_over_time(
            instance_workload:pmu_paired_events:increase1m{event="cycles"}[10m])) >= 1e10)

      - record: instance_workload:pmu_ipc:baseline
        expr: |
          sum without (model) (
              0 * instance_workload:pmu_ipc:ratio10m
            * on (job, instance) group_left (model) instance:pmu_model:info
            + on (job, model, workload) group_left () model_workload:pmu_ipc:baseline
          )
