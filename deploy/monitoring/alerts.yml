groups:
  - name: terrane
    rules:
      # A server is the job `terrane` of prometheus.yml, or a pod of deploy/kubernetes, whose
      # labels the usual job for the annotation prometheus.io/scrape copies.
      - alert: TerraneDown
        expr: absent((up{job="terrane"} or up{app_kubernetes_io_name="terrane"}) == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No server answers.

      - alert: TerraneReplicaDown
        expr: (up{job="terrane"} or up{app_kubernetes_io_name="terrane"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TerraneDatabaseAway
        expr: terrane_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so it serves no saved world."

      - alert: TerraneInternalErrors
        expr: sum by (instance, method) (increase(terrane_calls_total{code=~"internal|data_loss"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.method }} has failed inside {{ $labels.instance }}. Read its log."

      # Overload is unavailable. A full disk and a full world are resource_exhausted.
      - alert: TerraneEditsFailing
        expr: |
          sum(rate(terrane_calls_total{method="Edit", code=~"unavailable|resource_exhausted"}[5m]))
            / sum(rate(terrane_calls_total{method="Edit"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of edits are not stored."

      - alert: TerraneRefusing
        expr: rate(terrane_refusals_total[5m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} rejects calls at its limit on {{ $labels.limit }}."

      - alert: TerraneNearlyFull
        expr: terrane_limit_used{limit=~"connections|Watch calls|chunks in view|bytes of a saved world"} / terrane_limit_max > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is at {{ $value | humanizePercentage }} of its limit on {{ $labels.limit }}."

      - alert: TerraneSlowViews
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(terrane_view_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, the p99 latency of views exceeds 250 ms."
