"""`pack --values` and `validate -f` show a folder as the spec's `mcp.servers` changes it."""

import json

import pytest
import yaml

from tests.support.cli.command_line import INSTRUCTIONS, MODEL, run, write_folder

SERVERS = {"db": {"command": "db"}, "docs": {"type": "http", "url": "https://docs.example.com/"}}


@pytest.fixture
def pack(tmp_path):
    files = {"instructions.md": INSTRUCTIONS, "mcp.json": json.dumps({"mcpServers": SERVERS})}
    folder = write_folder(tmp_path / "agent", files)

    def with_servers(servers, **options):
        (tmp_path / "spec.yaml").write_text(yaml.dump({"mcp": {"servers": servers}}))
        return run("pack", folder, *MODEL, "--values", tmp_path / "spec.yaml", **options)

    return with_servers


def test_needs_and_contents_follow_the_spec(pack, tmp_path):
    packed = pack({"db": {"disabled": True}, "docs": {"headers": {"X-Key": "${DOCS_KEY}"}}})
    assert "allowStdio" not in packed.stderr
    assert 'DOCS_KEY (server "docs", spec.mcp.servers.docs.headers)' in packed.stderr

    (tmp_path / "agent.yaml").write_text(packed.stdout)
    validated = run("validate", "-f", tmp_path / "agent.yaml", "-o", "json", status=1)
    [report] = json.loads(validated.stdout)
    assert report["requires"] == {"permissions": [], "env": ["DOCS_KEY"]}
    assert report["contents"] == [{"kind": "mcpServer", "name": "docs", "path": "mcp.json"}]


def test_a_variable_that_the_agent_can_start_without_is_still_named(pack):
    docs = {"headers": {"X-Key": "${DOCS_KEY}"}, "optional": True}
    heading, line = pack({"db": {"disabled": True}, "docs": docs}).stderr.splitlines()
    assert "can use more" in heading
    assert line.startswith("  runs without, but can use the variable DOCS_KEY")


def test_a_mistake_in_the_spec_is_shown_at_its_field(pack):
    refused = pack({"docs": {"url": "docs.example.com"}}, status=1)
    assert refused.stderr.startswith("spec.mcp.servers.docs.url: error: ")
