{{- define "agentfolder.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "agentfolder.name" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- /* A Role in each watched namespace, or one ClusterRole. */}}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := include "agentfolder.metadata" (dict "root" $ "namespace" $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- $metadata | nindent 2 }}
rules:
  - apiGroups: [agentfolder.dev]
    resources: [agents]
    verbs: [get, list, watch]
  - apiGroups: [agentfolder.dev]
    resources: [agents/status]
    verbs: [patch]
  # To set blockOwnerDeletion in owner references. The operator adds no finalizer.
  - apiGroups: [agentfolder.dev]
    resources: [agents/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps, secrets, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: [get, list, watch, create, patch, delete]
  # No delete: a claim outlives its Agent.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch]
  # To tell why a rollout is stuck, how tests ended, and which snapshots are still in use.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # list: to tell a full claim from other reasons why a pod is not ready. It works without.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "agentfolder.name" $ | quote }}
{{ include "agentfolder.subjects" $ }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "agentfolder.metadata" (dict "root" . "suffix" "-lease") | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "agentfolder.metadata" (dict "root" . "suffix" "-lease") | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "agentfolder.name" . }}-lease
{{ include "agentfolder.subjects" . }}
