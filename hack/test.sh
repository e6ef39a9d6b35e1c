#!/usr/bin/env bash
# Set up one tier of tests and run it. The Makefile calls this once .venv is there.
#
#   test.sh unit|cluster|e2e|upgrade [PYTEST ARGUMENT...]
#
# A tier that this machine cannot run is skipped, with the reason. So is one whose set-up goes
# wrong, unless CI=true.
set -euo pipefail
# shellcheck source=hack/tools.sh
source "$(dirname "$0")/tools.sh"
cd "$ROOT"
NODE=$CACHE/e2e/$(cksum <<<"$ROOT" | cut -d' ' -f1)

# prepare WHAT COMMAND...: fails, saying why, if WHAT has to be skipped.
prepare() {
  local what=$1 status=0
  shift
  "$@" && return || status=$?
  if [[ ${CI:-} == true && $status != "$UNFIT" ]]; then
    echo "Cannot run $what: $LACKING." >&2
    exit 1
  fi
  echo "Skipping $what: $LACKING."
  return 1
}

# A test skips itself when its programs are missing, so pytest runs either way and counts it.
run_unit() {
  prepare "the tests of charts and kustomizations" need_clients || true
  prepare "the tests of the alert rules" need_system promtool=prometheus || true
  prepare "the tests on PostgreSQL" need_postgresql || true
  prepare "the tests on PgBouncer" need_system pgbouncer=pgbouncer || true
  prepare "the tests of the chat page" need_browser || true
  source hack/mcp_servers.sh && prepare "the tests on real MCP servers" need_mcp_servers || true
  pytest "$@"
}

run_cluster() {
  prepare "the cluster tests" need_control_plane || true
  pytest "$@"
}

# run_on_node BUILD PYTEST ARGUMENT...: BUILD writes the archives of the images to $NODE.
run_on_node() {
  local build=$1 archive
  shift
  mkdir -p "$NODE"
  trap 'hack/node.sh down "$NODE/node"; rm -f "$NODE"/*.tar' EXIT
  echo "Building the images (minutes the first time); logs are in $NODE"
  "$build" "$NODE" >"$NODE/image.log" 2>&1 || { tail -n 30 "$NODE/image.log" >&2; return 1; }
  hack/node.sh down "$NODE/node"
  hack/node.sh up "$NODE/node"
  for archive in "$NODE"/*.tar; do
    hack/node.sh load "$NODE/node" "$archive" >>"$NODE/image.log"
  done
  hack/node.sh exec "$NODE/node" -- env E2E=true pytest "$@"
}

run_e2e() {
  prepare "the end-to-end tests, which run a real node" need_node || exec pytest "$@"
  # Here, since the node reaches no network.
  prepare "the test with two replicas" need_postgresql || true
  source hack/real_model/install.sh
  prepare "the test on a real model" need_real_model || export E2E_WITHOUT_REAL_MODEL=$LACKING
  run_on_node hack/e2e_images.sh "$@"
}

build_both_releases() {
  local version
  version=$(sed -n 's/^appVersion: //p' "$EARLIER_RELEASE/helm/agentfolder/Chart.yaml")
  [[ $version != "$VERSION" ]] || { echo "Both releases are of version $VERSION."; return 1; }
  "$EARLIER_RELEASE/hack/image.sh" "${IMAGE%:*}:$version" "$1/earlier.tar" &&
    hack/image.sh "$IMAGE" "$1/agentfolder.tar"
}

# UPGRADE_FROM is the commit of the earlier release.
run_upgrade() {
  prepare "the test of an upgrade, which runs a real node" need_node || exec pytest "$@"
  prepare "the test of an upgrade" need_postgresql || exec pytest "$@"
  export EARLIER_RELEASE=$NODE/earlier
  rm -rf "$EARLIER_RELEASE"
  mkdir -p "$EARLIER_RELEASE"
  git archive "$UPGRADE_FROM" | tar -x -C "$EARLIER_RELEASE"
  run_on_node build_both_releases "$@"
}

[[ ${1:-} =~ ^(unit|cluster|e2e|upgrade)$ ]] || { sed -n '4s/^# */usage: /p' "$0" >&2; exit 2; }
"run_$1" "${@:2}"
