import json
import shutil

import pytest

from agentfolder.folder.disk import read_directory
from tests.support.cli.command_line import (
    INSTRUCTIONS,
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


def test_text_stays_readable_and_only_the_rest_is_base64(chart):
    texts = {
        "tabs": "one\ttwo \nthree",
        "indented": "  one\ntwo\n\n",
        "windows": "one\r\n two\r\n",
        "replaced": "\N{REPLACEMENT CHARACTER}\n",
    }
    write_folder(chart / "agents/glossary", texts | {"escape": "\x1b[0m", "latin": b"caf\xe9"})
    manifests = templated(chart)
    [configmap] = of_kind("ConfigMap", documents(manifests))
    assert list(configmap["binaryData"]) == ["escape", "latin"]
    assert texts.items() <= configmap["data"].items()
    assert '"tabs": |-\n    one\ttwo \n    three\n' in manifests
    assert '"indented": |2+\n      one\n    two\n\n' in manifests
    assert "    one\\r\\n\\\n    \\ two\\r\\n\\\n" in manifests
    assert configmap["metadata"]["labels"] == {"agentfolder.dev/packed": "true"}


def with_values(chart, values):
    write_folder(chart.parent, {"values.json": json.dumps(values)})
    return templated(chart, "--values", chart.parent / "values.json")


def test_the_users_configmaps_and_the_rest_of_the_folder_are_kept(chart):
    house, team = {"name": "house", "path": "skills"}, {"name": "team"}
    rest = {"files": {"instructions/more.md": "Smile.\n"}, "digest": f"sha256:{'0' * 64}"}
    values = {
        "defaults": {"folder": {"configMaps": [house], "format": "adam"}},
        "agents": {"glossary": {"spec": {"folder": {"configMaps": [team, house], **rest}}}},
    }
    own, agent = documents(with_values(chart, values))
    configmaps = [{"name": own["metadata"]["name"]}, house, team]
    assert agent["spec"]["folder"] == {"configMaps": configmaps, "format": "adam", **rest}


def test_a_shared_directory_is_one_configmap_whose_edit_changes_only_its_agents(chart):
    skill = INSTRUCTIONS.replace("helper", "triage")
    write_folder(chart / "shared/house", {"triage/SKILL.md": skill, "triage/run.sh": "true\n"})
    write_folder(chart / "agents", {f"{name}/instructions.md": INSTRUCTIONS for name in "ab"})
    values = {
        "agents": {name: {"shared": {"house": "skills"}} for name in "ab"},
        "shared": {"house": {"executable": ["triage/run.sh"]}},
    }
    manifests = with_values(chart, values)
    results = json.loads(run("validate", "-f", "-", "-o", "json", input=manifests).stdout)
    whole = shutil.copytree(chart / "agents/a", chart.parent / "whole")
    (shutil.copytree(chart / "shared/house", whole / "skills") / "triage/run.sh").chmod(0o755)
    assert [each["digest"] for each in results[:2]] == [read_directory(whole)[0].digest()] * 2
    assert len(of_kind("ConfigMap", documents(manifests))) == 4

    write_folder(chart / "shared/house", {"triage/SKILL.md": f"{skill}Smile.\n"})
    after = of_kind("Agent", documents(with_values(chart, values)))
    changed = [each for each in after if each not in documents(manifests)]
    assert [each["metadata"]["name"] for each in changed] == ["a", "b"]


def test_a_shared_path_is_written_as_for_with_and_null_takes_it_away(chart):
    paths = {"a": "./skills/", "b": ".", "c": None}
    write_folder(chart / "shared", {f"{name}/{name}.md": "Smile." for name in paths})
    *configmaps, agent = documents(with_values(chart, {"agents": {"glossary": {"shared": paths}}}))
    assert len(configmaps) == 3
    assert [each["path"] for each in agent["spec"]["folder"]["configMaps"][1:]] == ["skills", ""]


def test_a_list_of_shared_directories_is_explained():
    with pytest.raises(AssertionError, match="shared must map each directory to its path"):
        templated(CHART, "--set", "agents.glossary.shared={house}")
