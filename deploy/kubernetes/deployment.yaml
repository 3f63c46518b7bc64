apiVersion: apps/v1
kind: Deployment
metadata:
  name: terrane
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: terrane}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  # Time for one replica's players to reconnect before the next one is replaced.
  minReadySeconds: 10
  template:
    metadata:
      labels: {app.kubernetes.io/name: terrane}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Service links would put TERRANE_* variables among our settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: terrane}
      containers:
        - name: terrane
          image: terrane
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          env:
            - name: TERRANE_DATABASE
              valueFrom:
                secretKeyRef: {name: terrane, key: database}
            - name: TERRANE_TOKEN
              valueFrom:
                secretKeyRef: {name: terrane, key: admin-token}
            - {name: TERRANE_LOG_FORMAT, value: json}
            # The time for the pod's termination to propagate to every node.
            - {name: TERRANE_DRAIN_DELAY_SECONDS, value: "5"}
          # The thread count and the cache size are derived from the limits.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          # Not /readyz/store, so that a database outage does not affect unsaved worlds.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
