{{/* At most 55 characters, which leaves room for a suffix such as "-metrics". */}}
{{- define "agentfolder.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "agentfolder.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: operator
{{- end -}}

{{- define "agentfolder.labels" -}}
{{ include "agentfolder.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
{{- end -}}

{{/*
An object's name, namespace and labels. Takes a dict: root, and optionally suffix, labels, and
namespace (the release's when omitted; "" for a cluster-wide object).
*/}}
{{- define "agentfolder.metadata" -}}
name: {{ print (include "agentfolder.name" .root) (.suffix | default "") | quote }}
{{- with ternary .namespace .root.Release.Namespace (hasKey . "namespace") }}
namespace: {{ . | quote }}
{{- end }}
labels:
  {{- merge (include "agentfolder.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{- define "agentfolder.image" -}}
{{- with .Values.image -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end -}}

{{/* Empty when there is none. */}}
{{- define "agentfolder.toolsImage" -}}
{{- with .Values.toolsImage -}}
{{- if kindIs "string" . -}}
{{ . }}
{{- else if .repository -}}
{{ .repository }}:{{ .tag | default $.Values.image.tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end -}}
{{- end -}}
{{- end -}}
