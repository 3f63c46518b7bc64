apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: terrane
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: terrane}
