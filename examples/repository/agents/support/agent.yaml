apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: support
spec:
  folder:
    configMaps:
      - name: support
      - {name: shared.house-style, path: skills/house-style}
      - {name: shared.refunds, path: skills/refunds}
