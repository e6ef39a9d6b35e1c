apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Each entry is from `agentfolder pack DIR --shared --kustomize`.
configMapGenerator:
  - name: shared.house-style
    files:
      - SKILL.md=house-style/SKILL.md
    options:
      labels:
        agentfolder.dev/packed: "true"
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
  - name: shared.refunds
    files:
      - SKILL.md=refunds/SKILL.md
      - periods.md=refunds/periods.md
    options:
      labels:
        agentfolder.dev/packed: "true"
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
