apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: terrane
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: terrane}
  minReplicas: 2
  # With one more during an update, these take 90 of PostgreSQL's default 100
  # connections. Raise its max_connections by 18 for each replica that you add.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # Removing a replica discards its cache and forces its players to reconnect.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
