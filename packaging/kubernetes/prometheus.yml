# For a Prometheus inside the cluster that may list and watch pods in the pmu-agent namespace.
# It adds no namespace or pod label: those would be the agent's, and the recording rules take the
# workload's from kube-state-metrics.
scrape_configs:
  - job_name: pmu-agent
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [pmu-agent]
    relabel_configs:
      - source_labels:
          - __meta_kubernetes_pod_label_app_kubernetes_io_name
          - __meta_kubernetes_pod_container_port_name
        regex: pmu-agent;metrics
        action: keep
      # The node's name outlives the agent's pod and its address.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
