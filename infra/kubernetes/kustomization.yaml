# docs/deployment.md has the steps. Point `images` at your registry first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quartet

resources:
  - gateway.yaml
  - network.yaml
  - redis.yaml
  - services.yaml
  - storage.yaml
  - training.yaml

images:
  - { name: gateway, newName: registry.example/quartet-gateway }
  - { name: phq9, newName: registry.example/quartet-phq9 }
  - { name: depression-text, newName: registry.example/quartet-depression-text }
  - { name: summarizer, newName: registry.example/quartet-summarizer }
  - { name: battery, newName: registry.example/quartet-battery }
  - { name: trainer, newName: registry.example/quartet-trainer }

configMapGenerator:
  - name: quartet
    envs: [settings.env]

patches:
  - path: every-pod.yaml
    target: { kind: Deployment|Job }
  - path: every-server.yaml
    target: { kind: Deployment, labelSelector: "role in (gateway, service, trainer)" }
  - path: every-service.yaml
    target: { kind: Deployment, labelSelector: role=service }
  - path: every-training-pod.yaml
    target: { kind: Deployment|Job, labelSelector: "role in (trainer, worker)" }
