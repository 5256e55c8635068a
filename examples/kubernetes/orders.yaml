# The service of examples/spring-boot. Put its image in place of orders:latest.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  replicas: 3
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      # 10 s of preStop + 25 s for requests + 25 s for jobs (spring.lifecycle.timeout-per-shutdown-phase) + 5 s to exit.
      terminationGracePeriodSeconds: 65
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: orders }
      containers:
        - name: orders
          image: orders:latest
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - { name: LEDGER, value: /tmp/ledger.txt }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 512Mi }
          startupProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          lifecycle:
            # Requests still come while the pod's removal spreads. The kubelet sleeps, so the image needs no shell.
            # This action needs Kubernetes 1.30 or later.
            preStop:
              sleep: { seconds: 10 }
---
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  selector: { app: orders }
  ports:
    - { port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
spec:
  maxUnavailable: 1
  # A pod that is not ready serves nobody, and must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: orders }
