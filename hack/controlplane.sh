#!/usr/bin/env bash
# A throwaway etcd and kube-apiserver on loopback. No controller, scheduler or kubelet runs.
#
#   controlplane.sh up DIR     start whatever is not running (same ports and data); print the kubeconfig's path
#   controlplane.sh down DIR   stop both and delete etcd's data; the logs stay in DIR
set -euo pipefail

die() { echo "controlplane.sh: $*" >&2; exit 1; }

# A recorded pid counts only while its command line still names this directory.
alive() { [[ -f $1.pid ]] && ps -ww -o args= -p "$(<"$1.pid")" | grep -qF -- "$DIR/"; }

start() {
  local name=$1
  shift
  alive "$name" && return
  "$@" >>"$name.log" 2>&1 </dev/null &
  echo $! >"$name.pid"
}

prepare() {
  python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in sockets))' >ports
  openssl ecparam -name prime256v1 -genkey -noout -out sa.key
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 30 \
    -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt 2>/dev/null
  echo "$(openssl rand -hex 16),admin,admin,system:masters" >tokens.csv
  # In memory, etcd does not wait for the disk.
  local base=/dev/shm
  [[ -w $base ]] || base=${TMPDIR:-/tmp}
  ln -sfn "$(mktemp -d "$base/etcd.XXXXXX")" data
}

cmd_up() {
  local program client peer api token
  for program in etcd kube-apiserver openssl curl python3; do
    command -v "$program" >/dev/null || die "$program is not on PATH"
  done
  [[ -f ports ]] || prepare
  read -r client peer api <ports
  token=$(cut -d, -f1 tokens.csv)

  start etcd etcd --data-dir "$DIR/data/db" --logger zap \
    --listen-client-urls "http://127.0.0.1:$client" \
    --advertise-client-urls "http://127.0.0.1:$client" \
    --listen-peer-urls "http://127.0.0.1:$peer" \
    --initial-advertise-peer-urls "http://127.0.0.1:$peer" \
    --initial-cluster "default=http://127.0.0.1:$peer"
  # OwnerReferencesPermissionEnforcement is on in hardened clusters, and asks more of RBAC.
  start apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$client" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$api" \
    --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 \
    --tls-cert-file "$DIR/tls.crt" --tls-private-key-file "$DIR/tls.key" \
    --token-auth-file "$DIR/tokens.csv" --authorization-mode RBAC \
    --service-account-issuer "https://127.0.0.1:$api" \
    --service-account-key-file "$DIR/sa.key" --service-account-signing-key-file "$DIR/sa.key" \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --disable-admission-plugins ServiceAccount
  cat >kubeconfig <<END
apiVersion: v1
kind: Config
current-context: local
clusters:
- name: local
  cluster: {server: "https://127.0.0.1:$api", certificate-authority: "$DIR/tls.crt"}
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
END

  while ((SECONDS < 90)); do
    if curl -fs -m 2 --noproxy '*' --cacert tls.crt -H "Authorization: Bearer $token" \
      "https://127.0.0.1:$api/readyz" >/dev/null; then
      echo "$DIR/kubeconfig"
      return
    fi
    sleep 0.1
    if ! alive apiserver || ! alive etcd; then break; fi
  done
  tail -n 5 etcd.log apiserver.log >&2
  cmd_down
  die "the control plane did not start; logs are in $DIR"
}

# A dying process loses its command line before it closes its ports. It holds them until it is
# gone, or is a zombie (Z) with no further thread (l).
kill_and_wait() {
  kill -KILL "$1"
  while [[ $(ps -o stat= -p "$1") =~ ^[^Z]|l ]]; do sleep 0.05; done
}

cmd_down() {
  local name
  for name in apiserver etcd; do
    if alive "$name"; then kill_and_wait "$(<"$name.pid")"; fi
    rm -f "$name.pid"
  done
  if [[ -L data ]]; then rm -rf "$(readlink data)" data; fi
  rm -f ports kubeconfig
}

[[ $# == 2 && $1 =~ ^(up|down)$ ]] || { echo "usage: $0 up|down DIR" >&2; exit 2; }
[[ $1 == up || -d $2 ]] || exit 0
mkdir -p "$2"
cd "$2"
DIR=$PWD
umask 077
"cmd_$1"
