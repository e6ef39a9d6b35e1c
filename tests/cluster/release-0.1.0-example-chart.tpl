{{- range $name, $agent := .Values.agents }}
{{- $agent = default dict $agent }}
{{- $root := printf "agents/%s/" $name }}
{{- $data := dict }}
{{- $listed := dict }}

{{- /* Files are only ever read as data: tpl would evaluate the folder's own {{vars}}. */}}
{{- range $file, $_ := $.Files.Glob (printf "%s**" $root) }}
  {{- $path := trimPrefix $root $file }}
  {{- $key := replace "/" "__" $path }}
  {{- $executable := has $path (default list $agent.executable) }}
  {{- $spellable := and (regexMatch "^[-._a-zA-Z0-9]{1,253}$" $key) (eq (replace "__" "/" $key) $path) }}
  {{- if not $spellable }}
    {{- $key = printf "file-%s" (sha256sum $path | trunc 16) }}
  {{- end }}
  {{- if or $executable (not $spellable) }}
    {{- $_ := set $listed $key (dict "path" $path "executable" $executable) }}
  {{- end }}
  {{- $_ := set $data $key ($.Files.Get $file | b64enc) }}
{{- end }}
{{- if not $data }}
  {{- fail (printf "the chart has no files under %s; add the folder or remove agents.%s" $root $name) }}
{{- end }}

{{- /* A name that follows the content changes the Agent too, so --wait judges the new folder. */}}
{{- $configMap := printf "%s-%s" $name (list $data $listed | toJson | sha256sum | trunc 10) }}
{{- $folder := dict "folder" (dict "configMaps" (list (dict "name" $configMap))) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $configMap }}
  {{- with $listed }}
  annotations:
    agentfolder.dev/files: {{ toJson . | quote }}
  {{- end }}
binaryData:
  {{- toYaml $data | nindent 2 }}
---
apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: {{ $name | quote }}
spec:
  {{- mergeOverwrite (deepCopy (default dict $.Values.defaults)) (default dict $agent.spec) $folder | toYaml | nindent 2 }}
{{- end }}
