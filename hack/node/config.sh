# The node's certificates, configuration files and pause image, written to the current directory.
# Sourced by node.sh.
# shellcheck shell=bash

# cert NAME SUBJECT [SANS]: a key, a certificate and a kubeconfig that uses them.
cert() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -subj "$2" \
    -CA ca.crt -CAkey ca.key -keyout "$1.key" -out "$1.crt" \
    -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=clientAuth,serverAuth \
    ${3:+-addext "subjectAltName=$3"}
  cat >"$1.conf" <<END
apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: $1}}]
clusters:
- name: local
  cluster: {server: "https://$NODE_IP:6443", certificate-authority-data: $(base64 -w0 ca.crt)}
users:
- name: $1
  user: {client-certificate-data: $(base64 -w0 "$1.crt"), client-key-data: $(base64 -w0 "$1.key")}
END
}

write_pki() {
  # Python 3.13+ rejects a CA that has no keyUsage.
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -subj /CN=test-cluster -addext keyUsage=critical,keyCertSign -keyout ca.key -out ca.crt
  openssl genrsa -out sa.key 2048
  local svc=kubernetes.default.svc
  cert apiserver /CN=kube-apiserver \
    "IP:$NODE_IP,IP:$API_SERVICE_IP,DNS:kubernetes,DNS:kubernetes.default,DNS:$svc,DNS:$svc.cluster.local"
  cert admin /O=system:masters/CN=admin
  cert kubelet "/O=system:nodes/CN=system:node:$NODE" "IP:$NODE_IP,DNS:$NODE"
  for name in controller-manager scheduler proxy; do cert "$name" "/CN=system:kube-$name"; done
}

write_config() {
  cat >containerd.toml <<END
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs",
                    "io.containerd.snapshotter.v1.btrfs", "io.containerd.snapshotter.v1.zfs"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/busybox:local"
  # Without CAP_SYS_RESOURCE a negative OOM score is refused and no sandbox would start.
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "$CNI_BIN"
    conf_dir = "$PWD/cni"
END
  mkdir cni
  cat >cni/10-bridge.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "$POD_CIDR", "gateway": "$POD_GATEWAY"}}]}
END
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: $PWD/ca.crt}}
tlsCertFile: $PWD/kubelet.crt
tlsPrivateKeyFile: $PWD/kubelet.key
clusterDomain: cluster.local
clusterDNS: [$NODE_IP]
resolvConf: ""
cgroupDriver: cgroupfs
failSwapOn: false
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/kubelet/volume-plugins
# Check the kernel settings (see isolate_mounts in inside.sh) and never write them.
protectKernelDefaults: true
# Ask for nothing that needs CAP_SYS_RESOURCE.
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
# A collected image cannot be pulled again, and a full shared disk must not evict pods.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
# Faster than the defaults: Ready is reported, and mounted ConfigMaps refresh, in seconds.
nodeStatusUpdateFrequency: 2s
syncFrequency: 5s
END
  cat >proxy.yaml <<END
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: $PWD/proxy.conf}
mode: nftables
clusterCIDR: $POD_CIDR
oomScoreAdj: 0
# Zero means "leave alone": the size of the conntrack table is machine-wide.
conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
END
  # Names outside the cluster fail at once; nothing is forwarded.
  cat >Corefile <<END
cluster.local in-addr.arpa {
  bind $NODE_IP
  errors
  kubernetes {
    kubeconfig $PWD/admin.conf local
  }
}
. {
  bind $NODE_IP
  template ANY ANY {
    rcode NXDOMAIN
  }
}
END
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:5\n' \
    "$NODE_IP" >resolv.conf
}

# localhost/busybox:local is the pause image, and a small image for tests.
write_image() {
  mkdir -p image/root/{bin,etc,tmp}
  chmod 1777 image/root/tmp
  cp "$(command -v busybox)" image/root/bin/busybox
  for applet in $(busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "image/root/bin/$applet"
  done
  tar -C image/root -cf image/layer.tar .
  cat >image/config.json <<END
{"os": "linux", "architecture": "$(dpkg --print-architecture)",
 "config": {"User": "65535:65535", "Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <image/layer.tar | cut -c-64)"]}}
END
  echo '[{"Config": "config.json", "RepoTags": ["localhost/busybox:local"],
          "Layers": ["layer.tar"]}]' >image/manifest.json
  tar -C image -cf busybox.tar manifest.json config.json layer.tar
}
