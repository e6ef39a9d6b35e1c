{{- $defaults := default dict .Values.defaults }}
{{- $shared := dict }}
{{- range $name, $agent := .Values.agents }}
{{- $agent = default dict $agent }}
{{- $spec := default dict $agent.spec }}

{{- $own := dict "files" $.Files "directory" (print "agents/" $name) "prefix" $name "executable" $agent.executable }}
{{- include "agents.configMap" $own }}
{{- $configMaps := list (dict "name" $own.name) }}

{{- /* A shared directory becomes one ConfigMap, however many agents use it. */}}
{{- if not (kindIs "map" (default dict $agent.shared)) }}
  {{- fail (printf "agents.%s.shared must map each directory to its path, as in {house-skills: skills}" $name) }}
{{- end }}
{{- range $key, $path := $agent.shared }}
  {{- /* With null, a later values file takes a directory away. */}}
  {{- if kindIs "invalid" $path }}{{ continue }}{{ end }}
  {{- $path = regexReplaceAll `^\.$` (clean $path) "" }}
  {{- if not (hasKey $shared $key) }}
    {{- $prefix := regexReplaceAll "[^a-z0-9]+" (print $.Release.Name "-shared-" $key | lower) "-" }}
    {{- $executable := (default dict (get (default dict $.Values.shared) $key)).executable }}
    {{- $_ := set $shared $key (dict "files" $.Files "directory" (print "shared/" $key | clean) "prefix" $prefix "executable" $executable) }}
    {{- include "agents.configMap" (get $shared $key) }}
  {{- end }}
  {{- $configMaps = append $configMaps (dict "name" (get $shared $key).name "path" $path) }}
{{- end }}

{{- /* A merge would replace one list with another, so these are joined. */}}
{{- $configMaps = concat $configMaps (default list ($defaults.folder).configMaps) (default list ($spec.folder).configMaps) }}
{{- $folder := dict "folder" (dict "configMaps" (uniq $configMaps)) }}
---
apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: {{ $name | quote }}
spec:
  {{- mergeOverwrite (deepCopy $defaults) $spec $folder | toYaml | nindent 2 }}
{{- end }}
