# `store` needs a class that many nodes can mount. Without one, use S3: see docs/deployment.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: store }
spec: { accessModes: [ReadWriteMany], resources: { requests: { storage: 20Gi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: gateway }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: trainer }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 20Gi } } }
