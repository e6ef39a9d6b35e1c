{{- /* A template, because Helm never upgrades what is in a chart's crds/ directory. */}}
{{- if .Values.crds.install }}
{{- $crd := .Files.Get "files/agents.agentfolder.dev.yaml" | required "run `make generate`" | fromYaml }}
{{- /* Deleting the CRD would delete every Agent. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- merge $crd (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
