"""`agentfolder chat` and a remote subagent get the same answer from the official SDK's server."""

import asyncio

import pytest
from a2a.types import Part, TaskState
from google.protobuf.json_format import ParseDict

from agentfolder.a2a_client.reply import A2aReply, WaitingCall
from agentfolder.cli.agent import client
from agentfolder.folder.definition import RemoteAgent
from hack.scripted_model import Call, Say, in_turn
from tests.support.cli.command_line import run
from tests.support.server.agent_servers import TOKEN, serve
from tests.support.server.remote_agent import fake_remote_agent
from tests.support.server.toolboxes import answer, failure, toolbox

CARD = ".well-known/agent-card.json"
SEVEN = {"text": "Seven."}
THOUGHT = {"text": "Hmm.", "metadata": {"adk_thought": True}}
CALL = {"data": {"name": "count"}, "metadata": {"adk_type": "function_call"}}
RESULT = {"data": {"count": 7}, "metadata": {"adk_type": "function_response"}}


def artifact(*parts, **fields):
    return lambda task: task.add_artifact([ParseDict(part, Part()) for part in parts], **fields)


def status(state, *parts, metadata=None):
    def publish(task):
        message = task.new_agent_message([ParseDict(part, Part()) for part in parts], metadata)
        number = TaskState.Value(f"TASK_STATE_{state}")
        return task.update_status(number, message if parts else None)

    return publish


def in_order(*steps):
    async def publish(task):
        for step in steps:
            await step(task)

    return publish


def thought(**metadata):
    return {"text": "Hmm.", "metadata": metadata}


DONE = status("COMPLETED")
REPLIES = {
    "status": ([status("WORKING", {"text": "Counting"}), status("COMPLETED", SEVEN)], "Seven."),
    "history": (
        [status("WORKING", {"text": "Counting"}), status("WORKING", SEVEN), DONE],
        "Seven.",
    ),
    "history beside thoughts and tool calls": (
        [
            artifact(THOUGHT),
            status("WORKING", THOUGHT, SEVEN),
            status("WORKING", CALL),
            status("WORKING", {"text": "Hmm."}, metadata={"thought": True}),
            status("COMPLETED", THOUGHT),
        ],
        "Seven.",
    ),
    "chunks": (
        [
            artifact(THOUGHT, artifact_id="a"),
            artifact({"text": "Sev"}, artifact_id="a", append=True),
            artifact({"text": "en."}, artifact_id="a", append=True),
            DONE,
        ],
        "Seven.",
    ),
    "repeated": ([artifact(SEVEN), artifact(SEVEN), status("COMPLETED", SEVEN)], "Seven."),
    "each framework's thoughts": (
        [
            artifact(
                thought(kagent_thought=True),
                thought(**{"kagent.dev/a2a/thought": True}),
                thought(adk_thought="true"),
                thought(type="thinking", signature="abc"),
                {"text": "Sev", "metadata": {"adk_thought": False}},
                {"text": "en.", "metadata": {"enable_thinking": True, "reasoning": "Counted."}},
            ),
            DONE,
        ],
        "Seven.",
    ),
    "an artifact of thoughts": (
        [
            artifact({"text": "Hm"}, artifact_id="a", metadata={"adk_thought": True}),
            artifact({"text": "m."}, artifact_id="a", append=True),
            artifact(CALL, RESULT, SEVEN),
            DONE,
        ],
        "Seven.",
    ),
    "only a tool's result": ([artifact(CALL, RESULT), DONE], '{"count": 7}'),
    "data and a file beside text": (
        [artifact(SEVEN, {"data": {"é": [7, 0.5]}}, {"url": "https://files.test/a"}), DONE],
        'Seven.\n{"é": [7, 0.5]}\n[file: https://files.test/a]',
    ),
    "a remark beside an artifact": (
        [artifact({"data": {"count": 7}}), status("COMPLETED", SEVEN)],
        '{"count": 7}\n\nSeven.',
    ),
}


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(client, "POLL_SECONDS", 0.01)


def subagent(tmp_path, address):
    agent = RemoteAgent("expert", "Knows.", "subagents/expert.md", 2, address, "TOKEN")
    return toolbox(tmp_path, remote_agents=[agent], environment={"TOKEN": "abc"})


async def delegate(tmp_path, address):
    async with subagent(tmp_path, address) as tools:
        return await answer(tools, "expert", message="hi")


async def chat(address, **expected):
    result = await asyncio.to_thread(run, "chat", address, "hi", "--token", "abc", **expected)
    return result.output.strip()


@pytest.mark.parametrize(("steps", "expected"), REPLIES.values(), ids=REPLIES)
async def test_the_answer_is_found_wherever_it_is(tmp_path, steps, expected):
    async with fake_remote_agent() as remote, fake_remote_agent("0.3") as older:
        remote.publish = older.publish = in_order(*steps)
        assert await delegate(tmp_path, remote.url) == expected
        assert await delegate(tmp_path, older.url) == expected
        for streaming in (True, False):
            remote.card.capabilities.streaming = streaming
            assert await chat(remote.url) == expected.replace("\n\n", "\n")


@pytest.mark.parametrize(
    ("roles", "expected"),
    [("AGENT USER", "0"), ("USER AGENT USER", ""), ("USER AGENT USER AGENT", "3")],
)
def test_history_gives_no_answer_to_an_earlier_message(roles, expected):
    history = [
        {"role": f"ROLE_{role}", "parts": [{"text": str(number)}]}
        for number, role in enumerate(roles.split())
    ]
    ending = {"state": "TASK_STATE_COMPLETED", "message": {"role": "ROLE_USER", "parts": [SEVEN]}}
    reply = A2aReply()
    reply.add_event({"task": {"history": history, "status": ending}})
    assert reply.answer == expected


async def test_a_failure_without_a_reason_gives_the_agents_last_words(tmp_path):
    async with fake_remote_agent() as remote, subagent(tmp_path, remote.url) as tools:
        remote.publish = in_order(status("WORKING", {"text": "No disk."}), status("FAILED"))
        assert (await failure(tools, "expert", message="hi")).endswith("as failed. No disk.")
        assert (await chat(remote.url, status=1)).endswith("as failed: No disk.")


async def test_a_request_for_approval_is_shown_without_thoughts(tmp_path):
    async with fake_remote_agent() as remote, subagent(tmp_path, remote.url) as tools:
        remote.publish = status("INPUT_REQUIRED", THOUGHT, CALL)
        assert (await failure(tools, "expert", message="hi")).endswith('says: {"name": "count"}')
        assert (await chat(remote.url, status=1)).startswith('{"name": "count"}\n')


@pytest.mark.parametrize(("state", "waits"), [("INPUT_REQUIRED", True), ("CANCELED", False)])
def test_a_waiting_call_is_read_from_its_data_and_not_repeated_in_the_text(state, waits):
    approval = {"id": "a1", "tool": "refund", "arguments": {"order": 7.0}, "notice": "Again."}
    text = "Again. May the agent call refund?"
    message = {"parts": [{"text": text}, {"data": {"approval": approval}}]}
    reply = A2aReply()
    reply.add_event({"task": {"status": {"state": f"TASK_STATE_{state}", "message": message}}})
    assert reply.answer == text
    call = WaitingCall("a1", "refund", {"order": 7}, notice="Again.")
    assert reply.approval == (call if waits else None)


@pytest.mark.parametrize("rpc_path", ["/", "/rpc"])
@pytest.mark.parametrize("ending", ["", "/", f"/{CARD}"])
async def test_an_agent_is_found_under_a_path(tmp_path, rpc_path, ending):
    async with fake_remote_agent(prefix="/agents/stores", rpc_path=rpc_path) as remote:
        address = f"{remote.url}agents/stores{ending}"
        assert await delegate(tmp_path, address) == await chat(address) == "Done: hi"


async def test_an_agent_need_not_know_the_path_that_a_gateway_gives_it(tmp_path):
    async with fake_remote_agent(prefix="/stores") as remote, fake_remote_agent() as advertised:
        remote.advertise(advertised.url)
        address = f"{remote.url}stores"
        assert await delegate(tmp_path, address) == await chat(address) == "Done: hi"
    assert advertised.authorizations == []


async def test_a_card_may_have_any_url(tmp_path):
    async with fake_remote_agent(rpc_path="/rpc") as remote:
        address = f"{remote.url}cards/stores"
        assert await delegate(tmp_path, address) == await chat(address) == "Done: hi"


async def test_a_refused_token_is_not_taken_for_a_wrong_path(tmp_path):
    async with fake_remote_agent() as remote, subagent(tmp_path, f"{remote.url}missing") as tools:
        assert (await failure(tools, "expert", message="hi")).endswith("HTTP 404")
        remote.refusals = [401]
        assert "HTTP 401" in await failure(tools, "expert", message="hi")
        assert "HTTP 404" in await chat(f"{remote.url}missing", status=1)


async def test_chat_prints_each_word_of_the_built_in_server_once(environment, model):
    question = Call("ask_user", {"question": "Which shelf?"})
    model.script = in_turn(Say("Let me ask.", [question]), "Seven are there.", "")
    async with serve(environment()) as agent:
        lines = "Count\nThe top one\nThanks\n"
        result = await asyncio.to_thread(run, "chat", agent.url, "--token", TOKEN, input=lines)
    assert result.stdout == "Let me ask.\nWhich shelf?\nSeven are there.\n"
