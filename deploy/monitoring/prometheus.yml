global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts and the dashboard look for this job's name, or for the label below.
  - job_name: terrane
    static_configs:
      - targets: [terrane1:8080, terrane2:8080, terrane3:8080]
        labels: {app_kubernetes_io_name: terrane}
