apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: agents
  namespace: flux-system
spec:
  url: https://git.example.com/team/agents.git
  ref:
    branch: main
  interval: 1m
  # Flux leaves images, archives and some other files out of a source unless told otherwise.
  ignore: |
    .git/
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: agents
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: agents
  path: ./examples/gitops/kustomize
  targetNamespace: agents
  interval: 10m
  prune: true
  # Ready once every Agent is. A folder with errors fails at once, while the last good one serves.
  wait: true
  timeout: 5m
