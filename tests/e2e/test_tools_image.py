"""The chart's `toolsImage` starts MCP servers through npx and uvx, as their READMEs write it."""

import json

from tests.support.e2e.node import TOOLS_IMAGE, agent, instructions
from tests.support.inputs.manifests import container_of

UID = 1_000_770_000
SERVERS = {
    "everything": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-everything"]},
    "time": {"command": "uvx", "args": ["mcp-server-time"]},
}


def test_npx_and_uvx_with_a_read_only_root_and_any_uid(ns):
    # A first start compiles Python's bytecode, on a machine that other tests keep busy.
    servers = {name: server | {"connectTimeoutSecs": 90} for name, server in SERVERS.items()}
    files = instructions("You use tools.", "everything__get-sum, time__convert_time")
    files["mcp.json"] = json.dumps({"mcpServers": servers})
    pod = {"securityContext": {"runAsUser": UID, "runAsGroup": 0}}
    ns.apply(
        agent("helper", {"files": files}, mcp={"allowStdio": True}, profile="unlocked", pod=pod)
    )
    ns.wait("helper")

    assert container_of(ns.get("deployment", "helper"))["image"] == TOOLS_IMAGE
    assert ns.exec("helper", "id", "-u") == f"{UID}\n"
    assert ns.mount_modes("helper")["/"] == "ro"
    assert "is 6850" in ns.ask("helper", '/call everything__get-sum {"a": 6000, "b": 850}')
    noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}
    assert "T17:30:00+05:30" in ns.ask("helper", f"/call time__convert_time {json.dumps(noon)}")
    for program in ("curl", "git", "jq"):
        assert ns.exec("helper", program, "--version").startswith(program)
