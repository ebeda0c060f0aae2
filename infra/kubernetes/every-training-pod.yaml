apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          volumeMounts:
            - { name: store, mountPath: /store }
      volumes:
        - { name: store, persistentVolumeClaim: { claimName: store } }
