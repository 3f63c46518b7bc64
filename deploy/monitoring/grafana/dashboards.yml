apiVersion: 1
providers:
  - name: Terrane
    type: file
    options:
      path: /etc/grafana/dashboards
