# The Services are headless, so the gateway sees each pod and balances by request.
# A CPU limit also sets how many threads a model uses.
apiVersion: apps/v1
kind: Deployment
metadata: { name: phq9, labels: { role: service } }
spec:
  selector: { matchLabels: { app: phq9 } }
  template:
    metadata: { labels: { app: phq9 } }
    spec:
      containers:
        - name: main
          image: phq9
          command: [quartet, serve, phq9, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: "1", memory: 512Mi }, limits: { cpu: "1" } }
---
apiVersion: v1
kind: Service
metadata: { name: phq9 }
spec: { clusterIP: None, selector: { app: phq9 }, ports: [{ port: 8000 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: depression-text, labels: { role: service } }
spec:
  selector: { matchLabels: { app: depression-text } }
  template:
    metadata: { labels: { app: depression-text } }
    spec:
      containers:
        - name: main
          image: depression-text
          command: [quartet, serve, depression-text, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: "2", memory: 512Mi }, limits: { cpu: "2" } }
---
apiVersion: v1
kind: Service
metadata: { name: depression-text }
spec: { clusterIP: None, selector: { app: depression-text }, ports: [{ port: 8000 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: summarizer, labels: { role: service } }
spec:
  selector: { matchLabels: { app: summarizer } }
  template:
    metadata: { labels: { app: summarizer } }
    spec:
      containers:
        - name: main
          image: summarizer
          command: [quartet, serve, summarizer, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: "2", memory: 2Gi }, limits: { cpu: "2" } }
---
apiVersion: v1
kind: Service
metadata: { name: summarizer }
spec: { clusterIP: None, selector: { app: summarizer }, ports: [{ port: 8000 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: battery, labels: { role: service } }
spec:
  selector: { matchLabels: { app: battery } }
  template:
    metadata: { labels: { app: battery } }
    spec:
      containers:
        - name: main
          image: battery
          command: [quartet, serve, battery, --host=0.0.0.0, --port=8000]
          resources: { requests: { cpu: "1", memory: 512Mi }, limits: { cpu: "1" } }
---
apiVersion: v1
kind: Service
metadata: { name: battery }
spec: { clusterIP: None, selector: { app: battery }, ports: [{ port: 8000 }] }
