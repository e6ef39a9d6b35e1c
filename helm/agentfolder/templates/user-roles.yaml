{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- /* Kubernetes folds view into edit, and edit into admin. */}}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "edit" (list "get" "list" "watch" "create" "update" "patch" "delete" "deletecollection") }}
{{- $labels := dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "agentfolder.metadata" (dict "root" $ "suffix" (print "-" $role) "namespace" "" "labels" $labels) | nindent 2 }}
rules:
  - apiGroups: [agentfolder.dev]
    resources: [agents, agents/scale]
    verbs: {{ toJson $verbs }}
  - apiGroups: [agentfolder.dev]
    resources: [agents/status]
    verbs: [get]
{{- end }}
{{- end }}
