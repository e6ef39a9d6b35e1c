# The cluster that `make demo` starts where a Docker engine answers. By hand:
#
#   kind create cluster --config kind-config.yaml
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
name: agentfolder
nodes:
  - role: control-plane
