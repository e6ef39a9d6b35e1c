"""`validate -f -o github` points at the line of the manifest that a finding is about."""

import base64
import json
import os
import re
import textwrap
from pathlib import Path

import pytest

from tests.support.cli.command_line import (
    INSTRUCTIONS,
    MISSPELT_TOOL,
    MODEL,
    documents,
    run,
    write_folder,
)

BAD_SKILL = "---\nname: triage\ndescription: Sorts.\nlicense: [MIT]\n---\nSort.\n"


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))


def agent(name="helper", configmaps="{name: helper}", more=""):
    return f"""\
apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata: {{name: {name}}}
spec:
  model:
    name: my-model
    baseURL: https://llm.example.com/v1
    apiKeySecretRef: {{name: llm, key: apiKey}}
  storage: {{}}
  folder:
    configMaps: [{configmaps}]
{more}"""


def configmap(body, name="helper"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n{body}"


def block(key, text, header="|", indent=2):
    return textwrap.indent(f"{key}: {header}\n{textwrap.indent(text, '  ')}", " " * indent)


def data(key, text, header="|"):
    return f"data:\n{block(key, text, header)}"


def save(*manifests, file="deploy/all.yaml"):
    write_folder(Path(), {file: "---\n".join(manifests)})


def annotations(source="deploy", **options):
    output = run("validate", "-f", source, "-o", "github", status=None, **options).stdout
    return [line for line in output.splitlines() if line.startswith("::")]


def marked(title):
    """The file of the one annotation with this title, and the text of its line."""
    pattern = rf"::\w+ title={title},file=([^,]+),line=(\d+)::"
    [(file, line)] = re.findall(pattern, "\n".join(annotations()))
    return file, Path(file).read_text().split("\n")[int(line) - 1].strip()


@pytest.mark.parametrize("header", ["|", "|-", "|+", "|2 # a comment", "&prompt |", "\n  |"])
def test_a_block_has_the_very_line(header):
    body = data("instructions.md", MISSPELT_TOOL, header)
    save(configmap("", "other"), agent(), configmap(body))
    assert marked("UnknownTool") == ("deploy/all.yaml", "tools: [ask_usr]")


@pytest.mark.parametrize(
    "body",
    [
        f"data:\n  instructions.md: {json.dumps(MISSPELT_TOOL)}\n",
        data("instructions.md", MISSPELT_TOOL.replace("\n", "\n\n"), ">"),
        f"binaryData:\n  instructions.md: {base64.b64encode(MISSPELT_TOOL.encode()).decode()}\n",
    ],
    ids=["quoted", "folded", "base64"],
)
def test_any_other_style_has_the_line_of_its_key(body):
    save(agent(), configmap(body))
    assert marked("UnknownTool")[1].startswith("instructions.md: ")


def test_inline_files_have_their_line():
    save(
        agent(configmaps="", more=f"    files:\n{block('instructions.md', MISSPELT_TOOL, '|', 6)}")
    )
    assert marked("UnknownTool")[1] == "tools: [ask_usr]"


def test_a_file_saved_on_windows_has_the_same_lines():
    save(agent(), configmap(data("instructions.md", MISSPELT_TOOL)))
    expected, file = annotations(), Path("deploy/all.yaml")
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert annotations() == expected != []


def test_items_of_a_list_have_their_line():
    manifests = (agent(), configmap(data("instructions.md", MISSPELT_TOOL)))
    items = "".join(f"-\n{textwrap.indent(each, '  ')}" for each in manifests)
    save(f"kind: List\nitems:\n{items}")
    assert marked("UnknownTool")[1] == "tools: [ask_usr]"


def test_json_has_the_line_of_the_key():
    items = documents(f"{agent()}---\n{configmap(data('instructions.md', MISSPELT_TOOL))}")
    save(json.dumps({"kind": "List", "items": items}, indent=2), file="deploy/all.json")
    assert marked("UnknownTool")[1].startswith('"instructions.md": ')


def test_a_finding_at_the_end_of_a_file_stays_in_its_block():
    files = data("mcp.json", '{\n"mcpServers": {\n') + block("instructions.md", INSTRUCTIONS)
    save(agent(), configmap(files))
    assert marked("InvalidJson")[1] == '"mcpServers": {'


def test_a_packed_folder_that_is_split_has_its_lines():
    files = {f"skills/kit/{name}.txt": "filler\n" * 20_000 for name in "ab"}
    files |= {"skills/kit/SKILL.md": INSTRUCTIONS.replace("helper", "kit")}
    files |= {
        "skills/triage/SKILL.md": BAD_SKILL.replace("[MIT]", "MIT"),
        "instructions.md": INSTRUCTIONS,
    }
    packed = run("pack", write_folder(Path("helper"), files), *MODEL).stdout
    save(packed.replace("MIT", "[MIT]"))
    assert marked("WrongType")[1] == "license: [MIT]"
    assert any('(ConfigMap "helper.2", ' in line for line in annotations())


def test_a_shared_configmap_is_annotated_once_for_all_its_agents():
    sources = "{name: own}, {name: shared, path: skills/}"
    save(*(agent(name, sources) for name in "abcde"), file="deploy/agents.yaml")
    save(configmap(data("instructions.md", INSTRUCTIONS), "own"), file="deploy/own.yaml")
    save(configmap(data("triage__SKILL.md", BAD_SKILL), "shared"), file="deploy/shared/skills.yml")
    assert marked("WrongType") == ("deploy/shared/skills.yml", "license: [MIT]")
    [line] = annotations()
    assert "::default/a, default/b, default/c and 2 more: skills/triage/SKILL.md:4: " in line


def test_a_directory_has_the_line_of_its_first_file():
    save(agent(), configmap(data("instructions.md", INSTRUCTIONS) + "  skils__a__b.txt: x\n"))
    [line] = annotations()
    assert ",line=24::default/helper: skils: " in line


def test_a_missing_file_has_the_line_of_the_folder():
    save(agent(more="    format: adam\n"), configmap("data: {.keep: ''}\n"))
    assert marked("FileMissing")[1] == "folder:"


def test_a_wrong_files_annotation_has_its_line():
    body = "  annotations:\n    agentfolder.dev/files: '[]'\n"
    save(agent(), configmap(body + data("instructions.md", INSTRUCTIONS)))
    assert marked("FilesAnnotationInvalid")[1] == "agentfolder.dev/files: '[]'"


@pytest.mark.parametrize(
    ("more", "line"),
    [
        ("  env:\n  - name: A\n  - name: B\n    valeu: b\n", "valeu: b"),
        ("  pod:\n    labels:\n      a: b\n      example.com/tier: 1\n", "example.com/tier: 1"),
        ("  database:\n    urlSecretRef:\n      name: db\n", "urlSecretRef:"),
    ],
)
def test_a_field_has_its_line_or_that_of_its_parent(more, line):
    save(agent(more=more))
    assert marked("SpecInvalid")[1] == line


def test_a_pipe_has_no_file_so_the_message_says_where():
    text = f"{agent()}---\n{configmap(data('instructions.md', MISSPELT_TOOL))}"
    [line] = annotations("-", input=text)
    assert line.startswith("::error title=UnknownTool::default/helper: instructions.md:4: ")
    assert line.endswith('(ConfigMap "helper", <stdin>:22)')

    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write(text)
        pipe.close()
        assert annotations(f"/dev/fd/{reading}") == [line.replace("<stdin>", f"/dev/fd/{reading}")]


@pytest.mark.parametrize("line", ["retries: 3", "a: b: c"])
def test_a_manifest_that_cannot_be_read_is_annotated_too(line):
    save(agent(), configmap(f"data:\n  {line}\n"))
    assert marked("Invalid manifest") == ("deploy/all.yaml", line)


def test_a_manifests_name_is_escaped():
    save(agent(), file="deploy/a,b:50%\n.yaml")
    [line] = annotations()
    assert ",file=deploy/a%2Cb%3A50%25%0A.yaml,line=11::" in line
    assert line.endswith("deploy/a,b:50%25%0A.yaml:11)")
