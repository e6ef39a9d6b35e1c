"""Running the command line in this process, and writing folders for it to read."""

import os
import subprocess
import sys
from pathlib import Path

import yaml
from click.testing import CliRunner

from agentfolder.cli.main import cli
from agentfolder.plan.configmaps import from_configmaps

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples"
MODEL = ("--model", "my-model", "--base-url", "https://llm.example.com/v1")
INSTRUCTIONS = "---\nname: helper\ndescription: Helps.\n---\nBe brief.\n"
MISSPELT_TOOL = "---\nname: helper\ndescription: Helps.\ntools: [ask_usr]\n---\nBe brief.\n"


def run(*arguments, status=0, **options):
    """Runs a command. An exception that would have been a traceback fails the test."""
    result = CliRunner().invoke(
        cli, list(map(str, arguments)), prog_name="agentfolder", catch_exceptions=False, **options
    )
    assert status is None or result.exit_code == status, result.output
    return result


def write_folder(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return directory


def documents(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def of_kind(kind, objects):
    return [item for item in objects if item["kind"] == kind]


def unpacked(objects):
    """The folder that the one Agent among these objects would get."""
    [agent] = of_kind("Agent", objects)
    by_name = {item["metadata"]["name"]: item for item in of_kind("ConfigMap", objects)}
    references = agent["spec"]["folder"]["configMaps"]
    folder, findings = from_configmaps((by_name[r["name"]], r.get("path", "")) for r in references)
    assert findings == []
    return folder


def awkward_folder(directory):
    """A valid folder with the names, bytes and modes that tend to get lost on the way."""
    files = {
        "instructions.md": INSTRUCTIONS,
        "skills/kit/SKILL.md": "---\r\nname: kit\r\ndescription: A kit.\r\n---\r\n Use it. \r\n",
        "skills/kit/__init__.py": "",
        "skills/kit/caf\u00e9 menu.txt": "\tcr\u00e8me \U0001f600  \n{{ .Values.x }} ${HOME}\n\n",
        "skills/kit/logo.png": bytes(range(256)),
        "skills/kit/run.sh": "  #!/bin/sh\n---\necho <no value>",
    }
    write_folder(directory, files)
    (directory / "skills/kit/run.sh").chmod(0o755)
    return directory


def run_script(script, directory, **variables):
    """Run shell commands with the installed command line on PATH."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=directory,
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
    )
