apiVersion: apps/v1
kind: Deployment
metadata: { name: redis, labels: { role: redis } }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: redis } }
  template:
    metadata: { labels: { app: redis } }
    spec:
      containers:
        - name: main
          image: redis:7.2-alpine
          command: [redis-server, /secrets/redis.conf]
          resources: { requests: { cpu: 100m, memory: 128Mi } }
          readinessProbe:
            tcpSocket: { port: 6379 }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: redis }
spec: { selector: { app: redis }, ports: [{ port: 6379 }] }
