# Installs the MCP project's own reference servers and TypeScript clients, which the tests run.
# Source it after tools.sh.
# shellcheck shell=bash

MCP_TIME=mcp-server-time==2026.10.19
MCP_EVERYTHING=@modelcontextprotocol/server-everything@2026.8.31
# Version 1 speaks the protocols up to 2025-11-25. Version 2 has another name, and adds 2026-07-28.
MCP_CLIENTS="@modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0"

has_nodejs() { have node npm && [[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 20)); }

# Its own virtualenv keeps its version of the MCP SDK apart from ours.
install_time() { python -m venv "$1" && "$1/bin/pip" install -q "$2"; }
install_everything() { npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "$2"; }
# shellcheck disable=SC2086  # $2 is a list.
install_clients() { npm install --prefix "$1" --ignore-scripts --no-audit --no-fund $2; }

# need_mcp_server NAME PACKAGE: the file `installed` names what a complete install holds.
need_mcp_server() {
  local prefix=$CACHE/mcp-servers/$1
  [[ $(cat "$prefix/installed" 2>/dev/null) == "$2" ]] && return
  echo "Installing into $prefix: $2"
  rm -rf "$prefix"
  mkdir -p "$prefix"
  install_quietly "$2" "install_$1" "$prefix" "$2" && echo "$2" >"$prefix/installed"
}

need_mcp_servers() {
  need_mcp_server time "$MCP_TIME" &&
    need_conda nodejs has_nodejs "nodejs>=20" &&
    need_mcp_server everything "$MCP_EVERYTHING" &&
    need_mcp_server clients "$MCP_CLIENTS"
}
