"""`helm --wait` on the example chart waits for its Agent, and fails on an invalid folder."""

import shutil

import pytest

from tests.support.cli.command_line import EXAMPLES
from tests.support.e2e.node import MODEL, condition, shell


@pytest.fixture
def chart(tmp_path):
    return shutil.copytree(EXAMPLES / "gitops" / "helm", tmp_path / "chart")


def edit(chart, old, new):
    prompt = chart / "agents" / "glossary" / "instructions.md"
    prompt.write_text(prompt.read_text().replace(old, new))


def release(ns, chart, status=0):
    """Helm's errors, and the Agent as it is when Helm returns."""
    model = f"--set=defaults.model.baseURL={MODEL['baseURL']}"
    command = ("helm", "upgrade", "--install", "agents", chart, "-n", ns.name, model)
    errors = shell(*command, "--wait", "--timeout=2m", status=status).stderr
    return errors, ns.get("agent", "glossary")


def test_install_and_edit(ns, chart):
    _, installed = release(ns, chart)
    assert condition(installed, "Ready")["status"] == "True"
    assert "to someone in their first week," in ns.ask("glossary", "/system")

    edit(chart, "someone in their first week", "an expert")
    _, upgraded = release(ns, chart)
    assert upgraded["status"]["servingDigest"] != installed["status"]["servingDigest"]
    assert "to an expert," in ns.ask("glossary", "/system")
    assert ns.revision("glossary") == 2


def test_an_invalid_folder_fails_the_install(ns, chart):
    edit(chart, "ask_user", "ask_usr")
    errors, refused = release(ns, chart, status=1)
    assert "glossary" in errors
    assert "deadline exceeded" not in errors
    assert condition(refused, "Ready")["reason"] == "FolderInvalid"
    assert ns.pods("glossary") == []
