"""Which format a folder is taken for, and which of its agents is loaded."""

import subprocess
import sys

import pytest

from agentfolder.folder.formats.registry import FORMATS
from tests.support.inputs.folder_reports import (
    HEAD,
    adam,
    for_runtime,
    found_in,
    markdown,
    report_of,
)

DESK, STOCK = markdown(HEAD), markdown("description: Counts.")
SEVERAL = {
    "adam": {"agents/desk/instructions.md": DESK, "agents/stock/instructions.md": STOCK},
    "claude": {".claude/agents/desk/AGENTS.md": "A", ".claude/agents/stock/AGENTS.md": "B"},
    "ollie": {"agents/desk.json": {}, "agents/stock.json": {}},
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"instructions.md": "Plain."}, "a3s"),
        ({"instructions.md": DESK, "agent.acl": ""}, "a3s"),
        ({"instructions.md": "Plain.", "mcp.json": {}}, "adam"),
        ({"agent/instructions.md": "Plain.", "AGENTS.md": "Notes."}, "adam"),
        ({"agent/skills/a.md": ""}, "adam"),
        ({"AGENTS.md": "Hi.", "data.json": {}}, "claude"),
        ({"AGENTS.md": "Hi.\n" * 30 + "Not a Gibson agent."}, "claude"),
        ({"agents/desk/AGENTS.md": "Hi."}, "claude"),
        ({".mcp.json": {}}, "claude"),
        ({"AGENTS.md": "Hi.", "go.mod": "require example.com/other v1"}, "claude"),
        ({"agents/desk.json": {}}, "ollie"),
        ({"package.json": {}}, None),
        ({}, None),
    ],
)
def test_format(files, expected):
    assert report_of(files).format == expected


@pytest.mark.parametrize("format", list(FORMATS))
def test_a_given_format_names_the_file_that_it_lacks(format):
    assert found_in({"README.md": ""}, format=format) == ["error FileMissing ."]


def test_an_agent_one_level_down_is_pointed_at():
    (finding,) = report_of({"desk/instructions.md": DESK}).findings
    assert '"desk" looks like one' in finding.message


@pytest.mark.parametrize("files", SEVERAL.values(), ids=SEVERAL)
def test_entry_chooses_among_several(files):
    assert [finding.code for finding in report_of(files).findings] == ["EntryRequired"]
    assert report_of(files, entry="stock").definition.name == "stock"
    (finding,) = report_of(files, entry="stok").findings
    assert (finding.code, 'did you mean "stock"' in finding.message) == ("EntryNotFound", True)


def test_entry_must_be_the_only_agent():
    assert found_in(adam(), entry="desk") == []
    assert found_in(adam(), entry="stock") == ["error EntryNotFound ."]


def test_errors_in_an_agent_that_was_not_chosen_do_not_count():
    assert found_in({"a.json": {}, "b.json": "{"}, entry="a") == []


@pytest.mark.parametrize(
    ("files", "entry", "path"),
    [
        (SEVERAL["adam"], "desk", "agents"),
        ({"AGENTS.md": "Hi."}, None, "."),
        (adam() | {"agents/notes.md": ""}, None, "agents"),
    ],
)
def test_what_the_adam_image_cannot_run(files, entry, path):
    report = report_of(files, entry=entry)
    assert report.valid
    assert for_runtime(report, "adam") == [f"error RuntimeUnsupported {path}"]


def test_a_small_folder_loads_no_heavy_module():
    script = (
        "import sys; from agentfolder.folder import disk, files, loading\n"
        f"assert loading.load(files.Folder({{'instructions.md': {DESK.encode()!r}}})).valid\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"pydantic", "dataclasses", "croniter", "zoneinfo", "agentfolder.folder.formats.a3s"}
    assert heavy.isdisjoint(modules)
