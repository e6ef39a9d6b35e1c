apiVersion: v1
kind: Service
metadata:
  {{- include "agentfolder.metadata" (dict "root" . "suffix" "-metrics") | nindent 2 }}
spec:
  selector:
    {{- include "agentfolder.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
