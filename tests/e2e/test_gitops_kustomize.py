"""The kustomize example becomes Ready, and an edit of its folder rolls the pods once."""

import shutil

from tests.support.cli.command_line import EXAMPLES
from tests.support.e2e.node import MODEL


def test_apply_and_edit(ns, tmp_path):
    base = shutil.copytree(EXAMPLES / "gitops" / "kustomize", tmp_path / "base")
    manifest, prompt = base / "agent.yaml", base / "agent" / "instructions.md"
    manifest.write_text(
        manifest.read_text().replace("https://llm.example.com/v1", MODEL["baseURL"])
    )

    ns.kubectl("apply", "-k", base)
    ns.wait("greeter")
    assert "joined the platform team" in ns.ask("greeter", "/system")
    assert "${HOME}/handbook" in ns.ask("greeter", '/call load_skill {"name": "first-day"}')

    prompt.write_text(prompt.read_text().replace("the platform team", "the data team"))
    ns.kubectl("apply", "-k", base)
    ns.wait("greeter")
    assert "joined the data team" in ns.ask("greeter", "/system")
    assert ns.revision("greeter") == 2
