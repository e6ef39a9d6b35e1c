"""What a starting server makes of its model's answer to one tiny call."""

import socket

import pytest

from agentfolder.server.codes import StartupError
from hack.scripted_model import Hang, Raw, Say, Status, in_turn
from tests.support.mcp.scripted_server import scripted_program, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.agent_servers import MODEL_KEY, instructions, serve

CHECK = {"check": True}
SPENT = Status(429, "insufficient_quota")


async def outcome(variables, **options):
    """The exit code, the finding's code and its message, or None for a server that starts."""
    try:
        async with serve(variables, **options):
            return None
    except StartupError as failure:
        [finding] = failure.findings
        return failure.exit_code, finding.code, finding.message


@pytest.fixture
def closed_address():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/v1"


@pytest.fixture
def marker(tmp_path):
    (tmp_path / "ready").touch()
    return tmp_path / "ready"


async def test_no_call_is_made_unless_asked_for(environment, model):
    assert (await outcome(environment()), model.requests) == (None, [])


async def test_each_model_is_asked_once(environment, model):
    files = {
        "instructions.md": instructions(),
        "subagents/a.md": instructions("model: haiku", name="a"),
        "subagents/b.md": instructions(name="b"),
    }
    assert await outcome(environment(files), model=CHECK | {"aliases": {"haiku": "mini"}}) is None
    asked = sorted((sent.model, sent.body["max_tokens"], sent.tools) for sent in model.requests)
    assert asked == [("mini", 16, {}), ("scripted", 16, {})]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Status(401, f"Bad key {MODEL_KEY}"), "Check the API key. Bad key [redacted]"),
        (Status(404, "No such model"), "No such model"),
        (Status(400, "API key not valid"), "API key not valid"),
        (Raw(b"<html>", "text/html"), "Check the base URL"),
    ],
)
async def test_a_refusal_stops_the_server(environment, model, marker, answer, words):
    model.script = in_turn(answer)
    status, code, message = await outcome(environment(), model=CHECK, ready_marker=marker)
    assert (status, code, words in message) == (77, "ModelRejected", True)


@pytest.mark.parametrize(
    "answer",
    [
        Status(429),
        Status(503),
        Say(stop="max_tokens"),
        Status(400, "Could not finish the message because the output limit was reached"),
    ],
)
async def test_an_answer_that_shows_a_good_key_passes(environment, model, answer):
    model.script = in_turn(answer)
    assert (await outcome(environment(), model=CHECK), len(model.requests)) == (None, 1)


async def test_silence_stops_only_what_has_never_been_ready(environment, closed_address, marker):
    variables, absent = environment(MODEL_BASE_URL=closed_address), marker.with_name("absent")
    assert (await outcome(variables, model=CHECK, ready_marker=absent))[:2] == (
        69,
        "ModelUnavailable",
    )
    assert await outcome(variables, model=CHECK, ready_marker=marker) is None


async def test_an_address_that_hangs_is_unavailable(environment, model):
    model.script = in_turn(Hang())
    assert (await outcome(environment(MODEL_TIMEOUT_SECS=1), model=CHECK))[0] == 69


async def test_spent_quota_stops_only_what_has_never_been_ready(environment, model, marker):
    model.script = in_turn(SPENT)
    assert (await outcome(environment(), model=CHECK))[:2] == (77, "ModelRejected")
    assert await outcome(environment(), model=CHECK, ready_marker=marker) is None


async def with_many_tools(environment):
    peer = server(scripted_program(tools=[tool(f"t{n}") for n in range(130)]))
    variables = environment(MCP_ALLOW_STDIO=1)
    return await outcome(variables, mcp_servers=(peer,), builtin_tools=(), tool_selection=None)


async def test_more_tools_than_the_model_takes_is_a_finding(environment, model):
    too_many = Status(400, "Invalid 'tools': array too long. Expected maximum length 128.")
    model.script = lambda request: too_many if len(request.tools) > 128 else "OK"
    status, code, message = await with_many_tools(environment)
    assert (status, code) == (78, "TooManyTools")
    assert '"helper" has 130 tools' in message


@pytest.mark.parametrize("answer", ["OK", Status(503), Status(401)])
async def test_many_tools_stop_nothing_unless_they_are_the_cause(environment, model, answer):
    model.script = in_turn(answer)
    assert await with_many_tools(environment) is None
