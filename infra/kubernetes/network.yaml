# Only the gateway can be reached from outside the namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: only-through-the-gateway }
spec:
  podSelector:
    matchExpressions:
      - { key: app, operator: NotIn, values: [gateway] }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
