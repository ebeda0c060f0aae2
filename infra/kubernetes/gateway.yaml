# For more than one replica, set QUARTET_DATABASE_URL and make `data` an emptyDir.
apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway, labels: { role: gateway } }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: gateway } }
  template:
    metadata: { labels: { app: gateway } }
    spec:
      containers:
        - name: main
          image: gateway
          command: [quartet, serve, gateway, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: "1", memory: 256Mi } }
          # Not /readyz: one service that is down must not take the others away.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: gateway } }
---
apiVersion: v1
kind: Service
metadata: { name: gateway }
spec: { selector: { app: gateway }, ports: [{ port: 8000 }] }
