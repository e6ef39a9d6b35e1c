# Finds the programs that the demo and the tests need, and installs those that are missing.
# Sourced by the other scripts; it also runs in the bash 3.2 of macOS.
#
# A need_* function that fails leaves the reason in LACKING. It returns UNFIT where this machine
# cannot have the thing at all, and 1 where installing it went wrong.
# shellcheck shell=bash

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/agentfolder
VERSION=$(sed -n 's/^appVersion: //p' "$ROOT/helm/agentfolder/Chart.yaml")
# shellcheck disable=SC2034
IMAGE=localhost/agentfolder:$VERSION
# Later kubelets drop cgroup v1 by default, and then containerd 1.x.
KUBERNETES=1.34
UNFIT=2
LACKING=
PATH=$ROOT/.venv/bin:$PATH:/usr/sbin:/sbin

have() {
  local program
  for program; do command -v "$program" >/dev/null || return 1; done
}

unfit() { LACKING=$1; return "$UNFIT"; }
is_root() { [[ $(id -u) == 0 ]]; }
docker_answers() { have docker && docker info >/dev/null 2>&1; }

# `make test` installs from two jobs, and neither apt nor conda should run twice at once.
one_at_a_time() {
  mkdir -p "$CACHE"
  ( ! have flock || flock 8; "$@" ) 8>"$CACHE/install.lock"
}

# install_quietly WHAT COMMAND...: the output is shown only if the command fails.
install_quietly() {
  local what=$1 output
  shift
  output=$(one_at_a_time "$@" 2>&1) && return
  tail -n 20 <<<"$output" >&2
  # shellcheck disable=SC2034
  LACKING="installing $what failed"
  return 1
}

apt_install() (
  # A policy-rc.d that exits 101 keeps the packages from starting their daemons.
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin /usr/sbin/policy-rc.d
    trap 'rm -f /usr/sbin/policy-rc.d' EXIT
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o DPkg::Lock::Timeout=300 \
    --no-install-recommends --no-remove "$@"
)

# need_system PROGRAM=PACKAGE...: the Debian package of each program that is missing.
need_system() {
  local pair packages=()
  for pair; do have "${pair%=*}" || packages+=("${pair#*=}"); done
  ((${#packages[@]})) || return 0
  if ! is_root || ! have apt-get; then
    unfit "these Debian packages, or your system's like, are missing: ${packages[*]}"
    return
  fi
  echo "Installing system packages with apt: ${packages[*]}"
  install_quietly "${packages[*]}" apt_install "${packages[@]}"
}

# need_conda NAME TEST PACKAGE...: unless TEST passes, put an environment from conda-forge on PATH.
need_conda() {
  local prefix=$CACHE/tools/$1 suitable=$2 conda
  shift 2
  "$suitable" && return
  PATH=$prefix/bin:$PATH
  "$suitable" && return
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    unfit "put $* on PATH, or install micromamba to have them fetched from conda-forge"
    return
  fi
  echo "Fetching from conda-forge into $prefix: $*"
  rm -rf "$prefix"
  install_quietly "$*" "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@"
  local status=$?
  hash -r
  return "$status"
}

# kubectl must be within one minor version of the API server, and only Helm 4 waits for an Agent.
has_clients() {
  have kubectl helm &&
    [[ $(kubectl version --client 2>&1) =~ Version:\ v1\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= ${KUBERNETES#*.} - 1)) &&
    [[ $(helm version --short 2>&1) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 4))
}

has_kind() { have kind; }
has_control_plane() { have etcd kube-apiserver kube-controller-manager kube-scheduler; }
has_node() { have kubelet kube-proxy coredns && [[ $(kubelet --version) == *" v$KUBERNETES."* ]]; }

need_clients() {
  need_conda clients has_clients "kubernetes-client=$KUBERNETES" "kubernetes-helm>=4"
}

need_kind() { need_clients && need_conda kind has_kind kubernetes-kind; }

need_control_plane() {
  need_system openssl=openssl curl=curl ps=procps &&
    need_conda control-plane has_control_plane "kubernetes-server=$KUBERNETES" etcd &&
    need_clients
}

need_namespaces() {
  if [[ $(uname) != Linux ]] || ! is_root; then
    unfit "it needs root on Linux"
  elif ! unshare --net --mount --pid --ipc --uts --cgroup --fork true 2>/dev/null; then
    unfit "this machine does not allow new namespaces"
  fi
}

need_builder() { need_namespaces && need_system buildah=buildah debootstrap=debootstrap; }

can_run_node() {
  need_namespaces || return
  [[ -w /sys/fs/cgroup/memory ]] || unfit "it needs a writable cgroup v1"
}

need_node() {
  can_run_node && need_builder &&
    need_system containerd=containerd runc=runc nft=nftables ip=iproute2 busybox=busybox-static \
      "${CNI_BIN:-/usr/lib/cni}/bridge=containernetworking-plugins" &&
    need_control_plane &&
    need_conda node has_node "kubernetes-node=$KUBERNETES" coredns || return
  ! ldd "$(command -v busybox)" >/dev/null 2>&1 ||
    unfit "it needs a static busybox (Debian's busybox-static)"
}

# The headless shell takes less processor time, but a Chromium that is there will do.
need_browser() { have chromium || need_system chromium-headless-shell=chromium-headless-shell; }

# Debian keeps PostgreSQL's server programs off PATH.
need_postgresql() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need_system initdb=postgresql
}
