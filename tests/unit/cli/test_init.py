import json

import pytest

from agentfolder.cli.manifests.naming import agent_name
from agentfolder.folder.formats.registry import FORMATS
from tests.support.cli.command_line import run, write_folder


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["helper", "null"])
def test_each_starter_is_detected_and_has_no_findings(tmp_path, format, name):
    run("init", tmp_path / name, "--format", format)
    report = json.loads(run("validate", tmp_path / name, "--strict", "-o", "json").stdout)
    assert (report["format"], report["name"]) == (format, name)
    assert report["requires"]["permissions"] == []


def test_a_directory_called_agent_takes_the_name_of_its_parent(tmp_path):
    run("init", tmp_path / "Help Desk/agent")
    assert 'agent "help-desk"' in run("validate", tmp_path / "Help Desk/agent").stdout


def test_nothing_is_written_when_a_file_is_in_the_way(tmp_path):
    write_folder(tmp_path, {"agent.acl": "mine"})
    assert "agent.acl exists already" in run("init", tmp_path, "--format", "a3s", status=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_directory_that_cannot_be_made_is_explained(tmp_path):
    write_folder(tmp_path, {"file": ""})
    assert "Not a directory" in run("init", tmp_path / "file/helper", status=1).stderr


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Caf\u00e9 Helper_2", "cafe-helper-2"),
        ("007", "agent-007"),
        ("\u65e5\u672c", "agent"),
        ("a" * 51 + "-b", "a" * 51),
    ],
)
def test_any_text_becomes_a_name(text, name):
    assert agent_name(text) == name
