import json
import socket

import pytest

from tests.support.cli.command_line import run
from tests.support.cli.scripted_agent import artifact, scripted_agent, status
from tests.support.cli.terminal import Terminal

ANSWER = [status("WORKING"), artifact("Hel"), artifact("lo", append=True), status("COMPLETED")]
QUESTION = [status("INPUT_REQUIRED", "Which colour?")]
ASKED = {"role": "ROLE_USER", "parts": [{"text": "Hi"}]}
SAID = {"role": "ROLE_AGENT", "parts": [{"text": "Hello"}]}


def test_one_message_is_sent_with_the_token_and_its_pieces_are_joined():
    with scripted_agent(ANSWER) as agent:
        result = run("chat", agent.url, "Say", "hello", env={"AGENTFOLDER_TOKEN": "s3cret\n"})
    assert result.output == "Hello\n"
    [request] = agent.requests
    assert request["headers"]["Authorization"] == "Bearer s3cret"
    assert request["params"]["message"]["parts"] == [{"text": "Say hello"}]


@pytest.mark.parametrize(
    "events",
    [
        [artifact("Hel"), artifact("Hello"), status("COMPLETED", "Hello")],
        [status("WORKING", "calling a tool"), status("COMPLETED", "Hello")],
        [{"message": {"parts": [{"text": "Hello"}]}}],
        [{"task": {"status": {"state": "TASK_STATE_COMPLETED"}, "history": [ASKED, SAID]}}],
    ],
)
def test_the_answer_is_printed_once_however_it_is_delivered(events):
    with scripted_agent(events) as agent:
        assert run("chat", agent.url, "Hi").output == "Hello\n"


def test_an_answer_that_no_event_holds_is_read_from_the_tasks_history():
    task = {"id": "t1", "status": {"state": "TASK_STATE_COMPLETED"}, "history": [ASKED, SAID]}
    with scripted_agent([status("COMPLETED")], (200, {}, json.dumps({"result": task}))) as agent:
        assert run("chat", agent.url, "Hi").output == "Hello\n"
    assert (agent.requests[1]["method"], agent.requests[1]["params"]) == ("GetTask", {"id": "t1"})


def test_what_was_said_before_a_question_is_not_printed_again():
    asked = {"role": "ROLE_AGENT", "parts": [{"text": "Which colour?"}]}
    task = {
        "status": {"state": "TASK_STATE_COMPLETED"},
        "artifacts": [{"artifactId": "a1", "parts": [{"text": "A draft"}]}],
        "history": [ASKED, asked, ASKED, SAID],
    }
    with scripted_agent([artifact("A draft"), *QUESTION], [{"task": task}]) as agent:
        result = run("chat", agent.url, "Paint it", input="blue\n")
    assert result.output == "A draft\nWhich colour?\nHello\n"


def test_an_answer_continues_the_task_and_the_next_message_only_the_context():
    with scripted_agent(QUESTION, ANSWER, ANSWER) as agent:
        result = run("chat", agent.url, input="Paint it\n\nblue\nAgain\n")
    assert result.output == "Which colour?\nHello\nHello\n"
    messages = [request["params"]["message"] for request in agent.requests]
    ids = [(message.get("contextId"), message.get("taskId")) for message in messages]
    assert ids == [(None, None), ("c1", "t1"), ("c1", None)]


def test_a_question_that_nobody_answers_is_a_failure():
    with scripted_agent(QUESTION) as agent:
        result = run("chat", agent.url, "Paint it", status=1)
    assert result.stdout == "Which colour?\n"
    assert "give the answer on standard input" in result.stderr


def test_a_dash_sends_all_of_standard_input():
    with scripted_agent(ANSWER) as agent:
        run("chat", agent.url, "-", input="one\ntwo\n")
    assert agent.requests[0]["params"]["message"]["parts"] == [{"text": "one\ntwo\n"}]


def test_an_agent_cannot_send_control_sequences():
    text = "a\x1b]52;c;eA==\x07\x9b2J\r\u202eb"
    with scripted_agent([artifact(text), status("FAILED", text)]) as agent:
        result = run("chat", agent.url, "Hi", status=1, color=True)
    shown = r"a\x1b]52;c;eA==\x07\x9b2J\r\u202eb"
    assert result.stdout == f"{shown}\n"
    assert result.stderr == f"Error: the task ended as failed: {shown}\n"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {}, ""), "needs a token"),
        ((404, {}, ""), "HTTP 404"),
        ((302, {"Location": "/elsewhere"}, ""), "redirects to /elsewhere"),
        ((200, {}, "<html>"), "does not speak A2A 1.0"),
        ((200, {}, json.dumps({"error": {"message": "Too long"}})), "Too long"),
        ([status("WORKING")], "closed before the agent had finished"),
        ([{"task": "text"}], "not in the form of A2A 1.0"),
    ],
)
def test_a_bad_reply_is_explained(reply, cause):
    with scripted_agent(reply) as agent:
        assert cause in run("chat", agent.url, "Hi", status=1).stderr
    assert len(agent.requests) == 1


def test_a_closed_port_is_explained():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = run("chat", f"http://127.0.0.1:{unused.getsockname()[1]}", "Hi", status=1)
    assert "Connection refused; check the address" in result.stderr


@pytest.mark.parametrize("url", ["127.0.0.1:8080", "http://me:s3cret@127.0.0.1/"])
def test_a_malformed_address_is_a_usage_error(url):
    assert "s3cret" not in run("chat", url, "Hi", status=2).stderr


@pytest.mark.parametrize("answer", ["Done.", "Let me look.", "Let me look. Done."])
def test_text_before_a_tool_call_is_a_piece_of_its_own(answer):
    remark = [artifact("Let me ", id="answer"), status("WORKING", "Let me look.")]
    with scripted_agent([*remark, artifact(answer, id="answer"), status("COMPLETED")]) as agent:
        assert run("chat", agent.url, "Hi").output == f"Let me look.\n{answer}\n"


def test_a_failed_task_shows_what_it_used():
    with scripted_agent([status("FAILED", "No.", tokens=1500.0, cost=0.012)]) as agent:
        result = run("chat", agent.url, "Hi", status=1)
    assert (result.stdout, result.stderr.splitlines()[0]) == ("", "1500 tokens, $0.0120")


@pytest.mark.parametrize("lost", [[], (502, {}, ""), [status("WORKING")]])
def test_a_message_that_is_typed_again_after_a_lost_reply_keeps_its_id(lost):
    with (
        scripted_agent(QUESTION, lost, ANSWER, ANSWER) as agent,
        Terminal("chat", agent.url) as chat,
    ):
        for line in ("Paint it", "blue", "blue", "blue"):
            chat.answer("> ", line)
        chat.expect("Hello")
    _, first, again, new = (request["params"]["message"] for request in agent.requests)
    assert first == again and first["taskId"] == "t1"
    assert new["messageId"] != first["messageId"] and "taskId" not in new
