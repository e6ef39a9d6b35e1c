{{- /*
A directory of the chart as a ConfigMap. Takes a dict of `files` (the chart's .Files), `directory`,
`executable` and `prefix`, and adds the ConfigMap's `name` to that dict.
Files are only ever read as data: tpl would evaluate the folder's own {{vars}}.
*/}}
{{- define "agents.configMap" }}
{{- $root := printf "%s/" .directory }}
{{- $encoded := dict }}
{{- $texts := dict }}
{{- $binaries := dict }}
{{- $listed := dict }}
{{- range $file, $_ := .files.Glob (printf "%s**" $root) }}
  {{- $path := trimPrefix $root $file }}
  {{- $key := replace "/" "__" $path }}
  {{- $executable := has $path (default list $.executable) }}
  {{- $spellable := and (regexMatch "^[-._a-zA-Z0-9]{1,253}$" $key) (eq (replace "__" "/" $key) $path) }}
  {{- if not $spellable }}
    {{- $key = printf "file-%s" (sha256sum $path | trunc 16) }}
  {{- end }}
  {{- if or $executable (not $spellable) }}
    {{- $_ := set $listed $key (dict "path" $path "executable" $executable) }}
  {{- end }}
  {{- $content := $.files.Get $file }}
  {{- $_ := set $encoded $key (b64enc $content) }}
  {{- if include "agents.needsBase64" $content }}
    {{- $_ := set $binaries $key (get $encoded $key) }}
  {{- else }}
    {{- $_ := set $texts $key $content }}
  {{- end }}
{{- end }}
{{- if not $encoded }}
  {{- fail (printf "the chart has no files under %s; add them, or correct that name in the values" $root) }}
{{- end }}
{{- /* A name that follows the content changes the Agent too, so --wait judges the new folder. */}}
{{- $_ := set . "name" (printf "%s-%s" .prefix (list $encoded $listed | toJson | sha256sum | trunc 10)) }}
---
apiVersion: v1
kind: ConfigMap
{{- with $texts }}
data:
  {{- range $key, $text := . }}
  {{ quote $key }}: {{ include "agents.text" $text }}
  {{- end }}
{{- end }}
{{- with $binaries }}
binaryData:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- /* The metadata comes last, since Helm trims the space at the end of a document. */}}
metadata:
  name: {{ .name }}
  labels:
    agentfolder.dev/packed: "true"
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
    {{- with $listed }}
    agentfolder.dev/files: {{ toJson . | quote }}
    {{- end }}
{{- end }}

{{- /*
Not empty for a file that cannot go into `data`: it is not UTF-8, which Go's patterns see as U+FFFD,
or it holds control characters. kustomize, which Flux runs on every release, also fails on lines
that start with a tab at the top of a file.
*/}}
{{- define "agents.needsBase64" }}
{{- if regexMatch `[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{fffd}-\x{ffff}]|^\t.*\n` (replace "\ufffd" " " .) }}true{{ end }}
{{- end }}

{{- /*
A text as YAML with one line for each of its lines; toYaml would give that up for a tab or a trailing
space. It is a block, unless a block would lose something: YAML changes CR and Unicode's line
separators, and Helm deletes the words "<no value>".
*/}}
{{- define "agents.text" }}
{{- if not . -}}
""
{{- else if regexMatch `^\s*(\t|$)|[\r\x{2028}\x{2029}\x{feff}]|<no value>` . -}}
"\
  {{- range regexFindAll ".*\n|.+" . -1 }}
    {{- $escaped := quote . | trimPrefix `"` | trimSuffix `"` | replace "<no value>" `\x3cno value>` }}
    {{ if hasPrefix " " $escaped }}\{{ end }}{{ $escaped }}\
  {{- end }}
    "
{{- else -}}
|{{ if regexMatch `^\s` . }}2{{ end }}{{ if hasSuffix "\n\n" . }}+{{ else if not (hasSuffix "\n" .) }}-{{ end }}
{{ regexReplaceAll "(?m)^." (trimSuffix "\n" .) "    ${0}" }}
{{- end }}
{{- end }}
