#!/usr/bin/env bash
# Put the images' layers and the real model into the cache, for `make test-e2e` to find there.
#
# This never fails: `make test-e2e` takes the same steps, and reports the one that goes wrong.
set -uo pipefail
# shellcheck source=hack/tools.sh
source "$(dirname "$0")/tools.sh"
# shellcheck source=hack/real_model/install.sh
source "$ROOT/hack/real_model/install.sh"

if can_run_node && need_builder; then
  "$ROOT/hack/e2e_images.sh" >/dev/null
  need_real_model
fi 2>/dev/null
exit 0
