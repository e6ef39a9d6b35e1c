# One image holds the operator and the agent server. Agents run it too, unless they or their
# profile set runtime.image.
image:
  repository: localhost/agentfolder
  # Empty: the chart's appVersion.
  tag: ""
  # sha256:..., to pin the image whatever the tag points to.
  digest: ""
  pullPolicy: IfNotPresent
# The server with node, npm, uv, git, jq and curl. Agents with mcp.allowStdio or allowShell run it,
# unless they or their profile set runtime.image. Give its parts, or one whole reference.
toolsImage:
#  repository: registry.example.com/agentfolder-tools
#  tag: ""      # Empty: as image.tag.
#  digest: ""
# For the operator's pod. Agents take theirs from spec.pod.imagePullSecrets or their profile.
imagePullSecrets: []

# One replica works; the others stand by to take over its Lease.
replicas: 1

# Empty: every namespace, with a ClusterRole. Otherwise only these, with a Role in each and no
# ClusterRole at all. They must exist.
watchNamespaces: []

# What the platform team gives and allows to Agents. An Agent that names none gets "default".
profiles: {}
#  default:
#    defaults:
#      model: {name: my-model, baseURL: https://llm.example.com/v1}
#    limits:
#      permissions: [mcp.allowInsecure]
#      maxReplicas: 3

# How many ready Agents a new image or a changed profile rolls at once. One that fails keeps its
# place, so a bad change stops there.
maxConcurrentRollouts: 10

# debug, info, warning or error.
logLevel: info

crds:
  # Turn off where the CRD is applied separately, or by another release of this chart.
  # Uninstalling never deletes it, since that would delete every Agent.
  install: true

rbac:
  # Let the standard view, edit and admin roles cover Agents. No effect with watchNamespaces.
  aggregate: true

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}

# More variables for the operator's container.
extraEnv: []

podAnnotations: {}
podLabels: {}
# No uid or fsGroup is set, so that OpenShift can choose its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

monitoring:
  # Needs the Prometheus Operator's CRDs.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # Scrapes the agents' pods. Needs the Prometheus Operator's CRDs.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  # Needs the Prometheus Operator's CRDs.
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# Replaces the name of the chart's objects, which is otherwise made from the release's.
fullnameOverride: ""
