apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          volumeMounts:
            - { name: store, mountPath: /store, readOnly: true }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: store, persistentVolumeClaim: { claimName: store, readOnly: true } }
