"""A run that waits for an answer on a claim outlives its pod and an edit of the folder."""

from tests.support.cli.command_line import write_folder
from tests.support.e2e.node import instructions
from tests.support.e2e.service_client import text_of


def test_it_resumes_after_a_folder_edit(ns, tmp_path):
    storage = ns.volume()
    ns.deploy("helper", write_folder(tmp_path, instructions("You are the first.")), storage=storage)
    ns.wait("helper")
    pod = ns.pod("helper")
    parked = ns.client("helper").send('/call ask_user {"question": "Which colour?"}')
    assert parked["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
    assert "Which colour?" in text_of(parked)

    ns.deploy(
        "helper", write_folder(tmp_path, instructions("You are the second.")), storage=storage
    )
    ns.wait("helper")
    assert ns.pod("helper") != pod

    client = ns.client("helper")
    assert "Teal" in client.ask("Teal", taskId=parked["id"], contextId=parked["contextId"])
    assert "You are the second." in client.ask("Hello")
