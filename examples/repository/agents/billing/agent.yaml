apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: billing
spec:
  folder:
    format: claude-code
    configMaps:
      - name: billing
      - {name: shared.house-style, path: .claude/skills/house-style}
      - {name: shared.refunds, path: .claude/skills/refunds}
