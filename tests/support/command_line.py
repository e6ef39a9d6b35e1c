"""Running the command line in this process, and writing folders for it to read."""

from pathlib import Path

import yaml
from click.testing import CliRunner

from agentfolder.cli.main import cli

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
MODEL = ("--model", "my-model", "--base-url", "https://llm.example.com/v1")
INSTRUCTIONS = "---\nname: helper\ndescription: Helps.\n---\nBe brief.\n"
MISSPELT_TOOL = "---\nname: helper\ndescription: Helps.\ntools: [ask_usr]\n---\nBe brief.\n"


def run(*arguments, status=0, **options):
    """An exception that would have been a traceback fails the test."""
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
