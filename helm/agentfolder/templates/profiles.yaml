apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "agentfolder.metadata" (dict "root" . "suffix" "-profiles") | nindent 2 }}
data:
  profiles.yaml: |
    {{- toYaml (.Values.profiles | default dict) | nindent 4 }}
