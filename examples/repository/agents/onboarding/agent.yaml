apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: onboarding
spec:
  folder:
    configMaps:
      - name: onboarding
      - {name: shared.house-style, path: skills/house-style}
