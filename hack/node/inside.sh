# The node from the inside: its namespaces, and the programs that its pid 1 runs.
# Sourced by node.sh.
# shellcheck shell=bash

isolate_mounts() {
  mount --no-mtab -t tmpfs -o mode=755 tmpfs /run # first, because mount keeps notes in /run
  mount -t proc proc /proc
  mount -t sysfs -o ro sysfs /sys
  # Mounted from inside the cgroup namespace, each hierarchy shows only our own subtree.
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  local controllers target
  while IFS=: read -r _ controllers _; do
    target=/sys/fs/cgroup/${controllers#name=}
    case $controllers in
      "") mount --mkdir -t cgroup2 cgroup2 "${target}unified" ;;
      name=*) mount --mkdir -t cgroup -o "none,$controllers" cgroup "$target" ;;
      *) mount --mkdir -t cgroup -o "$controllers" cgroup "$target" ;;
    esac
  done </proc/self/cgroup

  # /proc/sys is read-only but for this namespace's own network settings. The kubelet insists
  # on six machine-wide values, so it is shown plain files that hold them.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  mkdir sysctl
  local setting file
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=sysctl/$(basename "${setting%=*}")
    echo "${setting#*=}" >"$file"
    mount --bind -o ro "$file" "/proc/sys/${setting%=*}"
  done
  # The machine's kernel log is none of this node's business.
  mount --bind /dev/null /dev/kmsg

  # Several paths under these folders are compiled into the kubelet, containerd and CNI.
  mount --bind resolv.conf /etc/resolv.conf
  mkdir lib varlog
  mount --bind lib /var/lib
  mount --bind varlog /var/log
  # unshare made every mount private, so this shares them with our pods but not the machine.
  mount --make-rshared /
}

isolate_network() {
  hostname "$NODE"
  ip link set lo up
  ip address add "$NODE_IP/32" dev lo
  # A fixed MAC: otherwise it changes as pods come and go, and their ARP caches go stale.
  ip link add cni0 address 02:00:00:00:00:01 type bridge
  ip address add "$POD_GATEWAY/${POD_CIDR#*/}" dev cni0
  ip link set cni0 up
  # There is no default route, and connect() needs a route before a ClusterIP is translated.
  ip route add "$SERVICE_CIDR" dev cni0
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
}

start() { "$@" >"$DIR/log/$1.log" 2>&1 & }
retry() { until "$@" >/dev/null 2>&1; do sleep 0.3; done; }

# Pid 1 of the node. When it ends, the kernel ends every process and drops every mount.
run_node() {
  local pid
  read -r pid _ </proc/self/stat # still the machine's /proc, so this is the outside pid
  echo "$pid $(start_time "$pid")" >"$DIR/pid"
  cd "$DIR/state"
  isolate_mounts
  isolate_network
  export KUBECONFIG=$PWD/admin.conf KUBECACHEDIR=$PWD/cache

  # etcd's data is throwaway: on tmpfs it does not wait for the disk.
  start etcd --data-dir /run/etcd --logger zap \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start containerd --config containerd.toml
  start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$NODE_IP" \
    --service-cluster-ip-range "$SERVICE_CIDR" --authorization-mode Node,RBAC \
    --enable-admission-plugins NodeRestriction --allow-privileged \
    --client-ca-file ca.crt --tls-cert-file apiserver.crt --tls-private-key-file apiserver.key \
    --service-account-issuer https://kubernetes.default.svc.cluster.local \
    --service-account-key-file sa.key --service-account-signing-key-file sa.key \
    --kubelet-client-certificate admin.crt --kubelet-client-key admin.key \
    --kubelet-certificate-authority ca.crt --kubelet-preferred-address-types InternalIP
  {
    retry test -S /run/containerd/containerd.sock
    ctr -n k8s.io images import busybox.tar
    retry kubectl get --raw /readyz
  } &
  wait -n # returns early, and fails, if one of the three programs above stops
  start kube-controller-manager --kubeconfig controller-manager.conf --leader-elect=false \
    --secure-port 0 --use-service-account-credentials --root-ca-file ca.crt \
    --service-account-private-key-file sa.key --kube-api-qps 200 --kube-api-burst 300 \
    --flex-volume-plugin-dir /var/lib/kubelet/volume-plugins
  start kube-scheduler --kubeconfig scheduler.conf --leader-elect=false --secure-port 0
  start kubelet --config kubelet.yaml --kubeconfig kubelet.conf --node-ip "$NODE_IP"
  start kube-proxy --config proxy.yaml
  start coredns -conf Corefile
  wait -n || true
  die "a component stopped"
}

is_ready() {
  [[ -S /run/containerd/containerd.sock ]] &&
    [[ $(kubectl get node "$NODE" -o \
      'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]] &&
    kubectl get serviceaccount/default configmap/kube-root-ca.crt &&
    kubectl get --raw /readyz --request-timeout 2s --server https://kubernetes.default.svc
}
