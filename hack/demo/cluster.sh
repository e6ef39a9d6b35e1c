# The demo's cluster: kind, a real node without Docker, or only a control plane. Sourced by demo.sh.
# shellcheck shell=bash

KIND_NAME=agentfolder-demo
CLUSTER=
# These would send helm to another cluster or namespace, whatever KUBECONFIG says.
unset "${!HELM_KUBE@}" HELM_NAMESPACE

has_pods() { [[ $CLUSTER != control-plane ]]; }

need_cluster() {
  case $1 in
    kind) docker_answers || unfit "no Docker engine answers" && need_kind ;;
    node) need_node ;;
    control-plane) need_control_plane ;;
    *) unfit "DEMO_CLUSTER is one of kind, node and control-plane" ;;
  esac
}

choose_cluster() {
  for CLUSTER in ${DEMO_CLUSTER:-kind node control-plane} none; do
    [[ $CLUSTER != none ]] || { say "No kind of cluster can run here." >&2; exit 1; }
    need_cluster "$CLUSTER" && break
    say "Not using ${CLUSTER/node/a real node}: $LACKING."
  done
  echo "$CLUSTER" >"$STATE/kind-of-cluster"
  case $CLUSTER in
    kind) say "Using kind." ;;
    node) say "Using a real node, in Linux namespaces of its own." ;;
    *) say "Using only a control plane: folders are checked, but no pod will start." ;;
  esac
}

resume_cluster() {
  CLUSTER=$(<"$STATE/kind-of-cluster")
  need_cluster "$CLUSTER" && return
  echo "Cannot reach the demo's cluster: $LACKING. If it is gone for good, delete $STATE." >&2
  exit 1
}

kubeconfig() {
  case $CLUSTER in
    kind) echo "$STATE/kubeconfig" ;;
    control-plane) echo "$STATE/cluster/kubeconfig" ;;
  esac
}

start_cluster() {
  case $CLUSTER in
    kind)
      kind create cluster --name "$KIND_NAME" --config kind-config.yaml \
        --kubeconfig "$(kubeconfig)" --wait 3m ;;
    node) hack/node.sh up "$STATE/cluster" ;;
    control-plane) hack/controlplane.sh up "$STATE/cluster" ;;
  esac
}

in_cluster() {
  if [[ $CLUSTER == node ]]; then
    # The node has no way to a proxy.
    "$ROOT/hack/node.sh" exec "$STATE/cluster" -- env NO_PROXY='*' no_proxy='*' "$@"
  else
    KUBECONFIG=$(kubeconfig) KUBECACHEDIR=$STATE/kube-cache "$@"
  fi
}

build_image() {
  if [[ $CLUSTER == kind ]]; then
    docker build -t "$IMAGE" .
  else
    hack/image.sh "$IMAGE" "$STATE/image.tar"
  fi
}

load_image() {
  if [[ $CLUSTER == kind ]]; then
    kind load docker-image "$IMAGE" --name "$KIND_NAME"
  else
    hack/node.sh load "$STATE/cluster" "$STATE/image.tar" && rm "$STATE/image.tar"
  fi
}

# background NAME COMMAND...: runs until the cluster is removed. Its start time is kept with its
# pid, so that a recycled pid is never signalled.
background() {
  local name=$1
  shift
  nohup "$@" >"$STATE/$name.log" 2>&1 </dev/null &
  echo "$! $(ps -o lstart= -p $!)" >"$STATE/$name.pid"
}

stop_background() {
  local file pid
  for file in "$STATE"/*.pid; do
    [[ -f $file ]] || continue
    pid=$(cut -d' ' -f1 "$file")
    if [[ $(<"$file") == "$pid $(ps -o lstart= -p "$pid")" ]]; then kill "$pid"; fi
  done
}

start_local_operator() { in_cluster background operator agentfolder operator; }

remove_cluster() {
  if [[ -s $STATE/kind-of-cluster ]]; then
    resume_cluster
    stop_background
    case $CLUSTER in
      kind)
        kind delete cluster -q --name "$KIND_NAME" --kubeconfig "$(kubeconfig)" ;;
      node) "$ROOT/hack/node.sh" down "$STATE/cluster" ;;
      control-plane) "$ROOT/hack/controlplane.sh" down "$STATE/cluster" ;;
    esac
  fi
  rm -rf "$STATE"
}
