# For `promtool test rules`.
rule_files: [../../deploy/monitoring/alerts.yml]

tests:
  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="terrane", instance="a"}', values: 1 0x9}
      - {series: 'up{job="terrane", instance="b"}', values: 1x4 0x5}
    alert_rule_test:
      - {eval_time: 2m, alertname: TerraneReplicaDown, exp_alerts: []}
      - eval_time: 4m
        alertname: TerraneReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, job: terrane, instance: a}
            exp_annotations: {summary: a does not answer.}
      - {eval_time: 4m, alertname: TerraneDown, exp_alerts: []}
      - eval_time: 7m
        alertname: TerraneDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No server answers.}

  - name: pods that are scraped by their annotation go down, beside another application's
    interval: 1m
    input_series:
      - {series: 'up{job="kubernetes-pods", app_kubernetes_io_name="terrane", instance="a"}', values: 1x4 0x5}
      - {series: 'up{job="kubernetes-pods", app_kubernetes_io_name="other", instance="b"}', values: 0x4 1x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: TerraneDown, exp_alerts: []}
      - {eval_time: 4m, alertname: TerraneReplicaDown, exp_alerts: []}
      - eval_time: 8m
        alertname: TerraneDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No server answers.}
      - eval_time: 8m
        alertname: TerraneReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, job: kubernetes-pods, app_kubernetes_io_name: terrane, instance: a}
            exp_annotations: {summary: a does not answer.}

  - name: the database blinks, and later stays away
    interval: 1m
    input_series:
      - {series: 'terrane_store_up{instance="a"}', values: 1 0 1 1 0 0 0}
    alert_rule_test:
      - {eval_time: 1m, alertname: TerraneDatabaseAway, exp_alerts: []}
      - eval_time: 6m
        alertname: TerraneDatabaseAway
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot reach the database, so it serves no saved world."}

  - name: one internal error counts, and callers' mistakes do not
    interval: 1m
    input_series:
      - {series: 'terrane_calls_total{instance="a", method="Edit", code="not_found"}', values: 0+600x9}
      - {series: 'terrane_calls_total{instance="a", method="Edit", code="data_loss"}', values: 0x4 1x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: TerraneInternalErrors, exp_alerts: []}
      - eval_time: 6m
        alertname: TerraneInternalErrors
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, method: Edit}
            exp_annotations: {summary: Edit has failed inside a. Read its log.}

  - name: lost races are no failure, and a full disk is
    interval: 1m
    input_series:
      - {series: 'terrane_calls_total{method="Edit", code="ok"}', values: 0+60x30}
      - {series: 'terrane_calls_total{method="Edit", code="aborted"}', values: 0+120x30}
      - {series: 'terrane_calls_total{method="Edit", code="resource_exhausted"}', values: 0x14 0+60x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: TerraneEditsFailing, exp_alerts: []}
      - eval_time: 28m
        alertname: TerraneEditsFailing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: 25% of edits are not stored.}

  - name: steady and occasional rejections
    interval: 1m
    input_series:
      - {series: 'terrane_refusals_total{instance="a", limit="searches"}', values: 0+600x10}
      - {series: 'terrane_refusals_total{instance="b", limit="searches"}', values: 0+6x10}
    alert_rule_test:
      - eval_time: 10m
        alertname: TerraneRefusing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, limit: searches}
            exp_annotations: {summary: a rejects calls at its limit on searches.}

  - name: one replica is nearly full
    interval: 1m
    input_series:
      - {series: 'terrane_limit_used{instance="a", limit="connections"}', values: 90x12}
      - {series: 'terrane_limit_max{instance="a", limit="connections"}', values: 100x12}
      - {series: 'terrane_limit_used{instance="b", limit="connections"}', values: 70x12}
      - {series: 'terrane_limit_max{instance="b", limit="connections"}', values: 100x12}
    alert_rule_test:
      - eval_time: 11m
        alertname: TerraneNearlyFull
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, limit: connections}
            exp_annotations: {summary: a is at 90% of its limit on connections.}

  - name: 5 views in 100 are slow on one replica, and 1 in 1,000 on the other
    interval: 1m
    input_series:
      - {series: 'terrane_view_seconds_bucket{instance="a", le="0.25"}', values: 0+950x15}
      - {series: 'terrane_view_seconds_bucket{instance="a", le="1"}', values: 0+1000x15}
      - {series: 'terrane_view_seconds_bucket{instance="a", le="+Inf"}', values: 0+1000x15}
      - {series: 'terrane_view_seconds_bucket{instance="b", le="0.25"}', values: 0+999x15}
      - {series: 'terrane_view_seconds_bucket{instance="b", le="1"}', values: 0+1000x15}
      - {series: 'terrane_view_seconds_bucket{instance="b", le="+Inf"}', values: 0+1000x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: TerraneSlowViews
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "On a, the p99 latency of views exceeds 250 ms."}
