import shutil

import pytest

from agentfolder.folder.disk import read_directory
from tests.support.cli.command_line import (
    awkward_folder,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import CHART, templated


@pytest.fixture
def chart(tmp_path):
    return shutil.copytree(CHART, tmp_path / "chart")


def test_the_example_is_valid_and_keeps_its_placeholders():
    manifests = templated()
    run("validate", "-f", "-", input=manifests)
    assert b"{{reader}}" in unpacked(documents(manifests)).files["instructions.md"]


def test_awkward_files_survive_and_secrets_are_left_out(chart):
    shutil.rmtree(chart / "agents/glossary")
    folder = awkward_folder(chart / "agents/glossary")
    write_folder(folder, {".env": "KEY=hunter2", "skills/kit/.envrc": "KEY=hunter2"})
    manifests = templated(chart, "--set", "agents.glossary.executable={skills/kit/run.sh}")
    assert unpacked(documents(manifests)) == read_directory(folder)[0]


def test_an_edit_changes_only_its_own_agent(chart):
    shutil.copytree(chart / "agents/glossary", chart / "agents/other")
    flags = ("--set", "agents.other.spec.model.name=large")
    glossary, other = of_kind("Agent", documents(templated(chart, *flags)))
    assert other["spec"]["model"] == glossary["spec"]["model"] | {"name": "large"}
    assert glossary["spec"]["model"]["name"] == "my-model"
    write_folder(chart, {"agents/other/instructions/more.md": "Smile."})
    after = of_kind("Agent", documents(templated(chart, *flags)))
    assert after[0] == glossary
    assert after[1]["spec"] != other["spec"]


def test_an_agent_without_a_folder_is_explained():
    with pytest.raises(AssertionError, match="no files under agents/typo/"):
        templated(CHART, "--set", "agents.typo.spec.suspend=true")
