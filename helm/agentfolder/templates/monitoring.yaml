{{- $name := include "agentfolder.name" . }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "agentfolder.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "agentfolder.selector" $ | nindent 6 }}
  endpoints:
    - {port: http, path: /metrics, interval: {{ .interval | quote }}}
{{- end }}
{{- end }}

{{- /* With --reuse-values, the values of 0.1.0 lack this section and its defaults. */}}
{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "agentfolder.metadata" (dict "root" $ "suffix" "-agents" "labels" .labels) | nindent 2 }}
spec:
  namespaceSelector:
    {{- with $.Values.watchNamespaces }}
    matchNames: {{ uniq . | toJson }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/managed-by: agentfolder
      app.kubernetes.io/component: agent
  podMetricsEndpoints:
    - port: metrics
      path: /metrics
      interval: {{ .interval | default "30s" | quote }}
      relabelings:
        # A sidecar may have a port of the same name.
        - {action: keep, sourceLabels: [__meta_kubernetes_pod_container_name], regex: agent}
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]
          targetLabel: agent
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{- /* The Prometheus Operator names a job after its Service, or after its PodMonitor. */}}
{{- $operator := printf `job="%s-metrics", namespace="%s"` $name $.Release.Namespace }}
{{- $agents := printf `job="%s/%s-agents"` $.Release.Namespace $name }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "agentfolder.metadata" (dict "root" $ "labels" .labels) | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace `job="agentfolder-metrics"` $operator | replace `job="agentfolder-agents"` $agents | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "agentfolder.metadata" (dict "root" $ "suffix" "-dashboard" "labels" .labels) | nindent 2 }}
data:
  agentfolder.json: |
    {{- $.Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
