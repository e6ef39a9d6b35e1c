"""The researcher example and its MCP server: down, up, and lacking a tool that the folder names."""

import shutil

from tests.support.cli.command_line import EXAMPLES
from tests.support.e2e.node import condition
from tests.support.inputs.manifests import secret

TOKEN = "planted-search-token"


def first_error(agent):
    finding = agent["status"]["findings"][0]
    return finding["code"], finding["path"]


def test_down_then_up_then_without_the_tool(ns, tmp_path):
    ns.apply(secret("search", token=TOKEN))
    ns.deploy_example("researcher")
    waiting = ns.wait("researcher", "DependencyUnavailable")
    assert first_error(waiting) == ("McpUnavailable", "mcp.json")

    ns.run_script("search", "demo_mcp_server.py", "examples/researcher/search.yaml")
    ns.wait("researcher")
    search = '/call search__web_search {"query": "green tea"}'
    assert "80 degrees" in ns.ask("researcher", search)

    folder = shutil.copytree(EXAMPLES / "researcher" / "agent", tmp_path / "agent")
    servers = folder / "mcp.json"
    servers.write_text(servers.read_text().replace('"fetch"', '"translate"'))
    ns.deploy_example("researcher", folder)
    rejected = ns.wait("researcher", "ConfigRejected")
    assert first_error(rejected) == ("McpToolMissing", "mcp.json")
    assert "translate" in condition(rejected, "Ready")["message"]
    assert "80 degrees" in ns.ask("researcher", search)
    assert TOKEN not in f"{ns.history}{ns.describe()}"
