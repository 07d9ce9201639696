global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: saucepan
    static_configs:
      - targets: ["saucepan:8000"]
