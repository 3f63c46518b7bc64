# Replicas on a PostgreSQL of your own; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, autoscaler.yaml, disruption-budget.yaml]
images:
  - name: terrane
    # Where you have pushed the image.
    newName: registry.example.com/terrane
    newTag: 0.1.0
