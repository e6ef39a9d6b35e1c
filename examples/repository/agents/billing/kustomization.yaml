apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent.yaml
configMapGenerator:
  - name: billing
    files:
      - CLAUDE.md=folder/CLAUDE.md
    options:
      labels:
        agentfolder.dev/packed: "true"
        agentfolder.dev/agent: billing
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
