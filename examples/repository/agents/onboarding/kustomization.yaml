apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent.yaml
configMapGenerator:
  - name: onboarding
    files:
      - instructions.md=folder/instructions.md
    options:
      labels:
        agentfolder.dev/packed: "true"
        agentfolder.dev/agent: onboarding
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
