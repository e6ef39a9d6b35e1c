#!/usr/bin/env bash
# Build the image with no Docker engine and no registry. Needs root.
#
#   image.sh TAG OUT.tar [BUILD OPTION...]
#
# The options are those of `docker build`, such as `--target tools` or `--file`. With an empty
# OUT.tar the image is only kept, for another to be built from it.
#
# Two images stand in for those that the Dockerfile would pull: Debian 12 with its Python 3.11, and
# Node.js from conda-forge. They are made once and kept with the layers in the user's cache.
set -euo pipefail
# shellcheck source=hack/tools.sh
source "$(dirname "$0")/tools.sh"
BASE=localhost/python-base:bookworm
NODEJS=localhost/nodejs:24

(($# >= 2)) || { sed -n '4s/^# */usage: /p' "$0" >&2; exit 2; }
need_builder || { echo "Cannot build the image without Docker: $LACKING." >&2; exit 1; }
# A private mount namespace, so that an interrupted build leaves nothing mounted.
[[ -n ${IMAGE_UNSHARED:-} ]] || IMAGE_UNSHARED=1 exec unshare --mount bash "$0" "$@"
cache=$CACHE/images tag=$1 out=$2
shift 2
mkdir -p "$cache" "$(dirname "$out")"

buildah() {
  command buildah --root "$cache/storage" --runroot "$cache/run" --storage-driver overlay "$@"
}

make_base() {
  local root=$cache/rootfs container
  # On tmpfs, dpkg's many fsync calls cost nothing.
  mount --no-mtab --mkdir -t tmpfs -o mode=755 tmpfs "$root"
  debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root"
  rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* \
    "$root"/usr/share/{doc,man,locale}/* "${root:?}"/dev/*
  container=$(buildah from scratch)
  buildah add -q "$container" "$root" /
  buildah config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin "$container"
  buildah commit -q --rm "$container" "$BASE"
}

make_nodejs() {
  local prefix=$CACHE/tools/image-nodejs container
  # `false` asks for a new environment, whatever Node.js this machine has. Its paths are compiled
  # in, so they are set to where the Dockerfile puts it.
  (need_conda image-nodejs false "nodejs=${NODEJS##*:}" --relocate-prefix /opt/node ||
    { echo "Cannot build the tools image without Docker: $LACKING." >&2; exit 1; })
  rm -rf "${prefix:?}"/{conda-meta,include,share}
  container=$(buildah from scratch)
  buildah add -q "$container" "$prefix" /usr/local
  buildah commit -q --rm "$container" "$NODEJS"
  rm -rf "$prefix"
}

has_image() { buildah inspect --type image "$1" >/dev/null 2>&1; }

build() {
  # During RUN steps only, pip and npm use this machine's registries and trust its certificates.
  printf '[global]\ncert = /run/build/ca.crt\n%s\n' "${PIP_INDEX_URL:+index-url = $PIP_INDEX_URL}" |
    install -m 600 /dev/stdin "$cache/pip.conf"
  printf 'cafile=/run/build/ca.crt\n%s\n' "${NPM_CONFIG_REGISTRY:+registry=$NPM_CONFIG_REGISTRY}" |
    install -m 600 /dev/stdin "$cache/npmrc"
  # chroot isolation needs no runtime, cgroups or network set-up. Its default limits are higher
  # than the current ones, which is refused without CAP_SYS_RESOURCE.
  buildah bud --pull-never --isolation chroot --layers \
    --ulimit "nofile=$(ulimit -Hn):$(ulimit -Hn)" --ulimit nproc=4096:4096 \
    -v "${PIP_CERT:-/etc/ssl/certs/ca-certificates.crt}:/run/build/ca.crt:ro" \
    -v "$cache/pip.conf:/etc/pip.conf:ro" -v "$cache/npmrc:/tmp/.npmrc:ro" \
    --build-arg "BASE_IMAGE=$BASE" --build-arg "NODE_IMAGE=$NODEJS" -t "$tag" "$@" "$ROOT"
}

write_archive() {
  rm -f "$out"
  buildah push -q "$tag" "oci-archive:$out:$tag"
}

# Every checkout shares the cache, and so the tag.
exec 9>"$cache/lock"
flock 9
# What earlier builds left behind.
buildah rm --all >/dev/null
has_image "$BASE" || make_base
[[ ! $* =~ --target[\ =]tools ]] || has_image "$NODEJS" || make_nodejs
build "$@"
[[ -z $out ]] || write_archive
