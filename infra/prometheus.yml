global:
  scrape_interval: 15s

scrape_configs:
  # The gateway gathers every replica's metrics, labelled by `deployable` and `replica`.
  - job_name: quartet
    authorization:
      credentials_file: /secrets/key
    static_configs:
      - targets: ["gateway:8000"]
