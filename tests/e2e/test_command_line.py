"""`agentfolder chat` and `status` against a real pod."""

from tests.support.e2e.node import agent, instructions, shell


def test_chat_and_status(ns):
    def agentfolder(*arguments, **options):
        return shell("agentfolder", *arguments, "-n", ns.name, **options).stdout

    ns.apply(agent("helper", {"files": instructions("You are good.")}))
    digest = ns.wait("helper")["status"]["servingDigest"]
    assert digest[:19] in agentfolder("status", "helper")
    assert 'You said "Hello there"' in agentfolder("chat", "helper", "Hello", "there")

    question = '/call ask_user {"question": "Which colour?"}'
    dialogue = agentfolder("chat", "helper", stdin=f"{question}\nTeal\n/history\n")
    assert dialogue.index("Which colour?") < dialogue.index("Teal") < dialogue.index(question)

    ns.apply(agent("helper", {"files": instructions("You are broken.", "ask_usr")}))
    ns.wait("helper", "FolderInvalid")
    report = agentfolder("status", "helper", status=1)
    assert "instructions.md:4" in report
    assert "tools: [ask_usr]" in report
    assert "You are good." in agentfolder("chat", "helper", "Hello")
