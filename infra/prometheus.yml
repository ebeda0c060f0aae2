global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [alerts.yml]

scrape_configs:
  # Any gateway gathers every replica's metrics, labelled by `deployable` and `replica`.
  - job_name: quartet
    authorization:
      credentials_file: /secrets/key
    static_configs:
      - targets: ["gateway:8000"]
    # Its own would come from one gateway or another.
    metric_relabel_configs:
      - { source_labels: [deployable], regex: gateway, action: drop }

  - job_name: quartet-gateways
    metrics_path: /metrics/gateway
    authorization:
      credentials_file: /secrets/key
    dns_sd_configs:
      - { names: [gateway], type: A, port: 8000, refresh_interval: 15s }
