#!/usr/bin/env bash
# Build the images that the end-to-end tests run, and write their archives to DIR. Needs root.
#
#   e2e_images.sh [DIR]
set -euo pipefail
# shellcheck source=hack/tools.sh
source "$(dirname "$0")/tools.sh"
# shellcheck source=hack/mcp_servers.sh
source "$ROOT/hack/mcp_servers.sh"
TOOLS=localhost/agentfolder-tools:$VERSION

(($# <= 1)) || { echo "usage: $0 [DIR]" >&2; exit 2; }
"$ROOT/hack/image.sh" "$IMAGE" "${1:+$1/agentfolder.tar}"
"$ROOT/hack/image.sh" "$TOOLS" '' --target tools
"$ROOT/hack/image.sh" "localhost/agentfolder-mcp-servers:$VERSION" \
  "${1:+$1/agentfolder-mcp-servers.tar}" \
  --file "$ROOT/tests/e2e/mcp_servers.Dockerfile" --build-arg "TOOLS_IMAGE=$TOOLS" \
  --build-arg "NPM_PACKAGES=$MCP_EVERYTHING" --build-arg "PYPI_PACKAGES=$MCP_TIME"
