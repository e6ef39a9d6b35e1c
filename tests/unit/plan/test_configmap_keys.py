"""Paths as the keys of ConfigMaps, and the annotation for what a key cannot say."""

import json

import pytest

from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import FILES_ANNOTATION, from_configmaps, to_configmaps
from tests.support.inputs.manifests import agent, configmap, instructions
from tests.support.inputs.manifests import from_configmaps as folder_of
from tests.support.inputs.previews import errors, preview


def annotated(note):
    body = configmap("files", {"run": "x"})
    body["metadata"]["annotations"] = {FILES_ANNOTATION: note}
    return body


def test_two_underscores_are_a_slash_under_the_given_directory():
    folder, findings = from_configmaps([(configmap("c", {"triage__SKILL.md": "x"}), "skills/")])
    assert (folder.files, findings) == ({"skills/triage/SKILL.md": b"x"}, [])


def test_the_annotation_gives_a_path_and_the_executable_bit():
    note = json.dumps({"run": {"path": "my scripts/__main__.py", "executable": True}})
    folder, _ = from_configmaps([(annotated(note), "")])
    assert folder == Folder({"my scripts/__main__.py": b"x"}, frozenset({"my scripts/__main__.py"}))


@pytest.mark.parametrize(
    "note",
    ["", "{", "[]", '{"run": "a"}', '{"run": {"path": 1}}', '{"run": {"mode": 1}}', "[" * 9999],
)
def test_a_malformed_annotation_is_an_error(note):
    _, (finding,) = from_configmaps([(annotated(note), "")])
    assert (finding.severity, finding.code) == ("error", "FilesAnnotationInvalid")


@pytest.mark.parametrize("path", ["../up", "/etc/x", "a//b", "..data/x", "\ud800", "a\0b", ""])
def test_a_path_that_a_kubelet_would_refuse_reaches_no_pod(path):
    files = annotated(json.dumps({"run": {"path": path}}))
    files["data"]["instructions.md"] = instructions()
    assert errors(preview(agent(folder=folder_of("files")), files)) == ["InvalidPath"]


def test_a_configmap_that_lost_its_annotation_is_refused_not_misread():
    folder = Folder({"instructions.md": instructions().encode(), "instructions/é.md": b"x"})
    (packed,) = to_configmaps(folder, "files")
    del packed["metadata"]["annotations"]
    assert errors(preview(agent(folder=folder_of("files")), packed)) == ["InvalidPath"]


def test_reading_stops_at_the_size_limit():
    parts = [configmap(f"p{n}", {f"knowledge__{n}": "x" * 1_000_000}) for n in range(17)]
    folder = folder_of(*(part["metadata"]["name"] for part in parts), "unread")
    result = preview(agent(folder=folder | {"digest": f"sha256:{'0' * 64}"}), *parts)
    assert errors(result) == ["FolderTooLarge"]


def test_reading_stops_at_the_limit_on_files_however_small_they_are():
    empty_files = configmap("many", {f"f{n}": "" for n in range(1500)})
    sources = [{"name": "many", "path": f"d{n}"} for n in range(2)] + [{"name": "unread"}]
    folder = {"configMaps": sources, "digest": f"sha256:{'0' * 64}"}
    assert errors(preview(agent(folder=folder), empty_files)) == ["FolderTooLarge"]


def test_a_missing_reference_hints_at_kustomize():
    manifest = agent(folder=folder_of("files"), envFrom=[{"configMapRef": {"name": "settings"}}])
    found = [each for each in preview(manifest).findings if each.code == "ConfigMapNotFound"]
    assert ["nameReference" in each.message for each in found] == [True, True]
