"""A packed folder comes out of kustomize and Helm byte for byte, whatever space its files hold."""

import codecs
import itertools
import json
import random
import shutil

import pytest

from agentfolder.folder.disk import read_directory
from tests.support.cli.command_line import (
    INSTRUCTIONS,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import CHART, KUSTOMIZATION, kustomized, templated

SPACES = [*" \t\n\r\v\f\xa0\u2028\u2029\u200b\u3000\ufeff", "\r\n", "\n\n"]
CONTROLS = [*"\x1b\x7f\x85\x90\ufffe"]
WORDS = ["a", "b c", "# d", "- e", "f: g", "---", "|", '"', "\\", "\U0001f600", "\n", "long " * 30]
# Every transformer writes the objects out and reads them again.
OVERLAY = """\
resources: [packed.yaml]
namespace: agents
labels: [{pairs: {team: a}}]
patches:
  - target: {kind: ConfigMap}
    patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: any}, immutable: true}'
  - target: {kind: ConfigMap}
    patch: '- {op: add, path: /metadata/annotations/note, value: a}'
"""


def texts(odd):
    """Each odd character alone, first and last, and then random mixtures."""
    choose = random.Random(0)
    for piece, form in itertools.product(odd, ("{0}", "{0}a", "{0}a\nb\n", "a\nb{0}", "a\n{0}b")):
        yield form.format(piece)
    for _ in range(250):
        parts = (choose.choices(pool, k=choose.randrange(4)) for pool in (odd, WORDS + odd, odd))
        yield "".join(itertools.chain(*parts))


def folder_with(directory, contents):
    files = {f".extra/{number}": text for number, text in enumerate(contents)}
    return write_folder(directory, files | {"instructions.md": INSTRUCTIONS})


def test_packed_files_survive_kustomize_twice(tmp_path):
    folder = folder_with(tmp_path / "agent", texts(SPACES + CONTROLS))
    manifests = run("pack", folder).stdout_bytes
    for _ in range(2):
        write_folder(tmp_path, {"packed.yaml": manifests, "kustomization.yaml": OVERLAY})
        manifests = kustomized(tmp_path)
        assert unpacked(documents(manifests)).files == read_directory(folder)[0].files


def test_only_text_that_kustomize_would_lose_is_encoded(tmp_path):
    folder = folder_with(tmp_path, ["\n a\n", "a\r\n", "\ufeffa\n", "\ta\nb\n", "a\x85b"])
    [configmap] = of_kind("ConfigMap", documents(run("pack", folder).stdout_bytes))
    assert list(configmap["binaryData"]) == [".extra__3", ".extra__4"]


def test_encoded_files_still_fit_a_plain_apply(tmp_path):
    folder = folder_with(tmp_path, ["\t" + "x" * 10_000 + "\n"] * 23)
    configmaps = of_kind("ConfigMap", documents(run("pack", folder).stdout_bytes))
    assert max(len(json.dumps(configmap)) for configmap in configmaps) < 256 * 1024


@pytest.mark.parametrize(("start", "is_too_large"), [("\t", True), ("x", False)])
def test_a_file_that_encoding_makes_too_large_is_pointed_out(tmp_path, start, is_too_large):
    result = run("pack", folder_with(tmp_path, [start + "x" * 200_000 + "\n"]))
    assert ("--server-side" in result.stderr) is is_too_large


def test_a_value_of_the_agent_may_start_with_a_tab(tmp_path):
    variables = [{"name": "TABLE", "value": "\ta\nb\n"}]
    write_folder(tmp_path, {"values.yaml": json.dumps({"env": variables})})
    packed = run("pack", folder_with(tmp_path / "agent", []), "--values", tmp_path / "values.yaml")
    write_folder(tmp_path, {"packed.yaml": packed.stdout_bytes, "kustomization.yaml": OVERLAY})
    assert of_kind("Agent", documents(kustomized(tmp_path)))[0]["spec"]["env"] == variables


def test_files_survive_the_generator(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(KUSTOMIZATION, tmp_path / "copy"))
    carried = [text for text in texts(SPACES) if text[:1] != "\t"]
    carried += ["\ta", "\ta\r\n", "\ta \n", "\ta\nb ", "\t\U0001f600\n", "\t\ufeff\n"]
    folder = folder_with(tmp_path / "copy/odd", carried)
    generator = run("pack", "odd", "--kustomize", "--name", "greeter").stdout
    head = "resources: [agent.yaml]\nconfigurations: [name-references.yaml]\n"
    write_folder(folder.parent, {"kustomization.yaml": head + generator})
    assert unpacked(documents(kustomized(folder.parent))).files == read_directory(folder)[0].files


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\ta\nb\n", "it starts with a tab"), ("a\nb\x85", "line 2 holds the character U+0085")],
)
def test_a_file_that_the_generator_would_lose_is_refused(tmp_path, text, cause):
    result = run("pack", folder_with(tmp_path, [text]), "--kustomize", status=1)
    assert f".extra/0, as {cause}" in result.stderr
    assert result.stdout == ""


def test_files_survive_the_example_chart_but_for_the_bom_that_helm_drops(tmp_path):
    chart = shutil.copytree(CHART, tmp_path / "chart")
    odd = [*SPACES, *CONTROLS, "<no value>", "{{ .Values }}", "\ufffd"]
    contents = {
        f"extra/{n}": text for n, text in enumerate([*texts(odd), *texts([" ", "\n", "\t"])])
    }
    folder = write_folder(chart / "agents/glossary", contents)
    files = read_directory(folder)[0].files
    expected = {path: content.removeprefix(codecs.BOM_UTF8) for path, content in files.items()}
    manifests = templated(chart)
    assert unpacked(documents(manifests)).files == expected
    # Flux passes every release through kustomize.
    write_folder(tmp_path, {"packed.yaml": manifests, "kustomization.yaml": OVERLAY})
    assert unpacked(documents(kustomized(tmp_path))).files == expected
