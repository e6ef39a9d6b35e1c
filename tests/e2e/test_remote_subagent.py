"""One Agent calls another with that one's generated token, under a limit on hosts."""

import shutil

from tests.support.cli.command_line import EXAMPLES


def test_the_front_desk_asks_the_assistant(ns, tmp_path):
    folder = shutil.copytree(EXAMPLES / "front-desk" / "agent", tmp_path / "agent")
    remote = folder / "subagents" / "assistant.md"
    remote.write_text(remote.read_text().replace(".default.svc", f".{ns.name}.svc"))
    ns.deploy_example("front-desk", folder, profile="inside")
    ns.wait("front-desk", "SecretNotFound")

    ns.deploy_example("assistant")
    ns.wait("assistant")
    ns.wait("front-desk")
    assert "You are a helpful assistant." in ns.ask("assistant", "Hello")

    answer = ns.ask("front-desk", '/call assistant {"message": "How tall is Everest?"}')
    assert "You are a helpful assistant." in answer
    assert "How tall is Everest?" in answer

    pod = ns.pod("front-desk")
    remote.write_text(remote.read_text().replace(".svc", ".svc.example"))
    ns.deploy_example("front-desk", folder, profile="inside")
    finding = ns.wait("front-desk", "ProfileViolation")["status"]["findings"][0]
    assert (finding["path"], finding["line"]) == ("subagents/assistant.md", 4)
    assert ns.pod("front-desk") == pod
