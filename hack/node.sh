#!/usr/bin/env bash
# A real single-node Kubernetes cluster, with no Docker engine and no registry.
#
#   node.sh up DIR              start a fresh cluster; state and logs go to DIR
#   node.sh exec DIR -- CMD...  run CMD on the node, with KUBECONFIG and cluster DNS set
#   node.sh load DIR IMAGE.tar  import an OCI or Docker image archive
#   node.sh down DIR            stop everything; only DIR/log is kept
#
# The node lives in its own network, mount, PID, IPC, UTS and cgroup namespaces and has no
# link to the outside. That keeps the machine tidy but is not a security boundary: a
# privileged pod is real root. Needs root, cgroup v1 and what `need_node` in tools.sh installs.
set -euo pipefail

NODE=node
NODE_IP=10.200.0.1
POD_CIDR=10.244.0.0/24
POD_GATEWAY=10.244.0.1
SERVICE_CIDR=10.96.0.0/16
API_SERVICE_IP=10.96.0.1
CNI_BIN=${CNI_BIN:-/usr/lib/cni}
TIMEOUT=${CLUSTER_TIMEOUT:-120}
SELF=$(realpath "${BASH_SOURCE[0]}")
PATH=$PATH:/usr/sbin:/sbin

# shellcheck source=hack/node/config.sh
source "${SELF%/*}/node/config.sh"
# shellcheck source=hack/node/inside.sh
source "${SELF%/*}/node/inside.sh"

die() { echo "node.sh: $*" >&2; exit 1; }
usage() { sed -n '4,7s/^# *//p' "$SELF" >&2; exit 2; }

# The node's pid 1 is known by pid and start time, so a recycled pid is never signalled.
start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }

node_pid() {
  local pid started
  [[ -s $DIR/pid ]] && read -r pid started <"$DIR/pid" &&
    [[ $(start_time "$pid") == "$started" ]] && echo "$pid"
}

on_node() {
  local pid
  pid=$(node_pid) || die "no cluster is running in $DIR"
  nsenter -t "$pid" --net --mount --pid --ipc --uts \
    env -C "$PWD" KUBECONFIG="$DIR/state/admin.conf" KUBECACHEDIR="$DIR/state/cache" "$@"
}

# One new cgroup per hierarchy, below the caller's, so the caller's limits still apply.
make_cgroups() {
  local controllers path parent group
  while IFS=: read -r _ controllers path; do
    controllers=${controllers#name=}
    parent=/sys/fs/cgroup/${controllers:-unified}${path%/}
    [[ -d $parent ]] || continue
    group=$parent/test-cluster-$(sha256sum <<<"$DIR" | cut -c-12)
    echo "$group" >>"$DIR/cgroups"
    mkdir -p "$group"
    if [[ $controllers == cpuset ]]; then
      cat "$parent/cpuset.cpus" >"$group/cpuset.cpus"
      cat "$parent/cpuset.mems" >"$group/cpuset.mems"
    fi
  done </proc/self/cgroup
}

cmd_up() {
  [[ -d /sys/fs/cgroup/memory ]] || die "needs cgroup v1; on cgroup v2 use kind or k3s"
  [[ $DIR =~ ^[[:alnum:]_./-]+$ ]] || die "DIR may hold only letters, digits and _ . / -"
  [[ ! $DIR/ =~ ^/(run|var/lib|var/log)/ ]] || die "the node hides /run, /var/lib and /var/log"
  local program
  for program in etcd kube-{apiserver,controller-manager,scheduler,proxy} kubelet kubectl coredns \
    containerd ctr runc nft ip busybox openssl "$CNI_BIN/bridge"; do
    command -v "$program" >/dev/null || die "$program not found"
  done
  ! node_pid >/dev/null || die "a cluster is already running in $DIR"
  [[ -e $DIR/.test-cluster || -z $(ls -A "$DIR" 2>/dev/null) ]] || die "$DIR is not empty"

  cmd_down
  rm -rf "$DIR/log"
  umask 022
  mkdir -p "$DIR/log"
  mkdir -m 700 "$DIR/state"
  touch "$DIR/.test-cluster"
  trap 'cmd_down; tail -n 5 "$DIR"/log/*.log >&2' EXIT
  trap 'exit 1' INT TERM
  (cd "$DIR/state"; write_pki; write_config; write_image) >"$DIR/log/setup.log" 2>&1
  make_cgroups
  setsid env -i PATH="$PATH" bash "$SELF" _launch "$DIR" </dev/null >"$DIR/log/node.log" 2>&1 &
  local launcher=$!
  until node_pid >/dev/null && on_node bash "$SELF" _ready "$DIR" >/dev/null 2>&1; do
    kill -0 "$launcher" 2>/dev/null || die "the node stopped; logs are in $DIR/log"
    ((SECONDS < TIMEOUT)) || die "not ready after ${TIMEOUT}s; logs are in $DIR/log"
    sleep 0.5
  done
  trap - EXIT
  echo "cluster ready in ${SECONDS}s"
}

launch() {
  local group
  while read -r group; do echo $$ >"$group/cgroup.procs"; done <"$DIR/cgroups"
  exec unshare --net --mount --pid --ipc --uts --cgroup --fork --kill-child \
    bash "$SELF" _node "$DIR"
}

cmd_down() {
  [[ -e $DIR/.test-cluster ]] || return 0
  local pid group deadline=$((SECONDS + 30))
  if pid=$(node_pid); then kill -KILL "$pid"; fi
  [[ -e $DIR/cgroups ]] && while read -r group; do
    until [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null; do
      ((SECONDS < deadline)) || die "processes remain in $group"
      # A container that runc had frozen for a moment cannot die until it is thawed.
      grep -h /freezer/ "$DIR/cgroups" | xargs -I{} find {} -name freezer.state 2>/dev/null |
        while read -r state; do echo THAWED >"$state"; done 2>/dev/null || true
      sleep 0.2
    done
  done <"$DIR/cgroups"
  rm -rf --one-file-system "$DIR"/{state,pid,cgroups}
}

[[ -n ${2:-} ]] || usage
((EUID == 0)) || die "must run as root"
command=$1
DIR=$(realpath -m "$2")
shift 2
case $command in
  up) cmd_up ;;
  down) cmd_down ;;
  exec) [[ ${1:-} != -- ]] || shift; (($#)) || usage; on_node "$@" ;;
  load) (($# == 1)) || usage; on_node ctr -n k8s.io images import - <"$1" ;;
  _launch) launch ;;
  _node) run_node ;;
  _ready) is_ready ;;
  *) usage ;;
esac
