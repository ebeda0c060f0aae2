# There is one trainer, which owns the ledger. Scale the workers.
apiVersion: apps/v1
kind: Deployment
metadata: { name: trainer, labels: { role: trainer } }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: trainer } }
  template:
    metadata: { labels: { app: trainer } }
    spec:
      containers:
        - name: main
          image: trainer
          command: [quartet, serve, trainer, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: 500m, memory: 1Gi } }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: trainer } }
---
apiVersion: v1
kind: Service
metadata: { name: trainer }
spec: { clusterIP: None, selector: { app: trainer }, ports: [{ port: 8000 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: worker, labels: { role: worker } }
spec:
  selector: { matchLabels: { app: worker } }
  template:
    metadata: { labels: { app: worker } }
    spec:
      containers:
        - name: main
          image: trainer
          command: [quartet, worker]
          resources: { requests: { cpu: "2", memory: 4Gi }, limits: { cpu: "2" } }
          readinessProbe:
            exec: { command: [quartet, worker, --check] }
            periodSeconds: 60
            timeoutSeconds: 30
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: batch/v1
kind: Job
metadata: { name: prepare, labels: { role: worker } }
spec:
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: main
          image: trainer
          command: [quartet, prepare]
          resources: { requests: { cpu: "1", memory: 6Gi } }
      volumes:
        - { name: data, emptyDir: {} }
