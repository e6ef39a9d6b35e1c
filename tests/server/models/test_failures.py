import asyncio
import socket

import pytest

from agentfolder.server.conversation import Message
from hack.scripted_model import Cut, Endless, Hang, Raw, Status, in_turn
from tests.support.server.model_calls import HELLO, SECRET, event_stream, failure, json_response

RAW = '{"error": {"message": "The real cause."}}'


def error(status, message, **fields):
    return json_response({"error": {"message": message, **fields}}, status)


def in_stream(**fields):
    return event_stream({"type": "error", "error": fields})


def gemini_quota(name):
    details = [{"violations": [{"quotaId": name}]}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return json_response([{"error": {"code": 429, "message": message, "details": details}}], 429)


async def test_a_wrong_key_is_tried_once_in_each_set_of_headers(api, server, connect):
    server.script = in_turn(Status(401))
    assert "Check the API key" in str(await failure(connect()))
    assert len(server.requests) == (3 if api == "anthropic" else 1)


async def test_passing_faults_are_retried(server, connect):
    overloaded = event_stream({"type": "error", "error": {"type": "overloaded_error"}})
    server.script = in_turn(Status(429), Status(503), overloaded, event_stream(), "At last.")
    assert (await connect(attempts=5).complete(HELLO)).message.text == "At last."


@pytest.mark.parametrize(
    ("answer", "kind", "attempts", "words"),
    [
        (Status(429), "rate_limit", 4, "HTTP 429"),
        (Status(500, "on fire"), "transient", 4, "on fire"),
        (Status(409), "transient", 4, "HTTP 409"),
        (Status(500, headers={"X-Should-Retry": "false"}), "transient", 1, "HTTP 500"),
        (Status(400, headers={"X-Should-Retry": "true"}), "unknown", 4, "HTTP 400"),
        (Status(403), "unknown", 1, "Check that the API key"),
        (error(429, "Pay.", code="insufficient_quota"), "rate_limit", 1, "is spent. Pay."),
        (Status(400, "Your credit balance is too low"), "unknown", 1, "is spent"),
        (Status(429, "It has reached its monthly spending limit."), "rate_limit", 1, "is spent"),
        (Status(429, "Too many tokens per day."), "rate_limit", 1, "is spent"),
        (error(400, "Bad.", failed_generation="insufficient funds"), "unknown", 1, "400. Bad."),
        (Status(429, "Too many per day. Please try again in 8s."), "rate_limit", 4, "429. Too"),
        (Status(402, "Top up."), "unknown", 1, "is spent. Top up."),
        (gemini_quota("RequestsPerDayPerProject"), "rate_limit", 1, "is spent. You exceeded"),
        (gemini_quota("RequestsPerMinutePerProject"), "rate_limit", 4, "429. You exceeded"),
        (error(400, "Failed", metadata={"raw": RAW}), "unknown", 1, "Failed: The real cause."),
        (json_response({"detail": "No route."}, 404), "unknown", 1, "name. No route."),
        (in_stream(type="new_kind", message="Oops."), "transient", 4, "Oops."),
        (in_stream(code=502, message="Upstream left."), "transient", 4, "Upstream left."),
        (in_stream(code="rate_limit_exceeded"), "rate_limit", 4, "rate_limit_exceeded"),
        (in_stream(type="insufficient_quota", message="Pay."), "transient", 1, "is spent. Pay."),
        (in_stream(type="invalid_request_error", message="No."), "unknown", 1, "No."),
        (Status(307, headers={"Location": "/v1/messages"}), "unknown", 1, "base URL"),
        (Status(400, "gemma does not support tools"), "tool_unsupported", 1, "gemma"),
        (json_response({"error": {"code": 429, "message": "slow"}}), "rate_limit", 4, "slow"),
        (Raw(b"<html>", "text/html"), "unknown", 1, "not valid for its API"),
        (Raw(b"\xff\x00"), "unknown", 1, "not valid for its API"),
        (Raw(b"[" * 100_000), "unknown", 1, "not valid for its API"),
        (json_response({}), "unknown", 1, "not valid for its API"),
        (event_stream("nonsense"), "unknown", 1, "not valid for its API"),
        (event_stream({"choices": 1, "delta": 1}), "unknown", 1, "not valid for its API"),
    ],
)
async def test_a_failure_is_named(server, connect, answer, kind, attempts, words):
    server.script = in_turn(answer)
    error = await failure(connect())
    assert (error.kind, len(server.requests)) == (kind, attempts)
    assert words in str(error)


async def test_a_refused_connection_is_transient(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = await failure(connect(f"http://127.0.0.1:{unused.getsockname()[1]}"))
    assert error.kind == "transient"
    assert "connection to the model failed" in str(error)


@pytest.mark.parametrize(
    ("header", "pause"),
    [
        ("0.05", 0.05),
        ("86400", 0.1),
        ("Fri, 01 Jan 2100 00:00:00 GMT", 0.1),
        ("soon", 0),
        ("nan", 0),
    ],
)
async def test_retry_after_is_honoured_within_bounds(server, connect, caplog, header, pause):
    server.script = in_turn(Status(429, headers={"Retry-After": header}), "Fine.")
    await connect(backoff_seconds=0, max_backoff_seconds=0.1).complete(HELLO)
    assert [record.args[1] for record in caplog.records if "Retrying" in record.msg] == [pause]


async def test_a_wait_beyond_the_deadline_is_not_begun(server, connect):
    server.script = in_turn(Status(429, headers={"Retry-After": "50"}))
    assert (await failure(connect(timeout_seconds=40))).kind == "rate_limit"
    assert len(server.requests) == 1


@pytest.mark.parametrize(("verdict", "attempts"), [(True, 4), (False, 1)])
async def test_the_caller_decides_on_the_first_failure(server, connect, verdict, attempts):
    server.script = in_turn(Status(429), Status(500))
    heard = []

    async def decide(error):
        heard.append(error.kind)
        return verdict

    await failure(connect(), on_first_failure=decide)
    assert (heard, len(server.requests)) == (["rate_limit"], attempts)


@pytest.mark.parametrize(
    ("second", "delivered"), [("one two three", "one two three"), ("one or two", "one tw")]
)
async def test_a_retry_never_repeats_text(server, connect, second, delivered):
    server.script = in_turn(Cut("one tw"), Cut("one"), second)
    pieces = []
    reply = await connect().complete(HELLO, pieces.append)
    assert ("".join(pieces), reply.message.text) == (delivered, second)


@pytest.mark.parametrize("answer", [Hang(), Endless("more ")])
async def test_the_deadline_ends_a_call(server, connect, answer):
    server.script = in_turn(answer)
    error = await failure(connect(timeout_seconds=0.1))
    assert str(error) == "The model did not finish within 0.1 seconds."


@pytest.mark.parametrize(
    "answer", [Endless("more "), Raw(b" " * 50_000), Status(400, "x" * 50_000)]
)
async def test_the_size_cap_ends_a_call(server, connect, answer):
    server.script = in_turn(answer)
    assert "cut off at 10,000 bytes" in str(await failure(connect(max_response_bytes=10_000)))


async def test_messages_are_short_single_lines_without_secrets(server, connect, caplog):
    server.script = in_turn(Status(500, f"bad {SECRET}\n\0and {SECRET} " + "x" * 9000))
    message = str(await failure(connect()))
    assert message.startswith("The model answered HTTP 500. bad [redacted] and [redacted] x")
    assert len(message) == 500
    assert "[redacted]" in caplog.text
    assert SECRET not in caplog.text


async def test_text_that_cannot_be_sent_is_named(connect):
    request = HELLO._replace(messages=[Message.model_construct(role="user", text="\ud800")])
    assert "not valid Unicode" in str(await failure(connect(), request))


async def test_a_cancelled_call_leaves_the_model_usable(server, connect):
    server.script = in_turn(hang := Hang(), "Still here.")
    model = connect()
    call = asyncio.create_task(model.complete(HELLO))
    assert await asyncio.to_thread(hang.reached.wait, 60)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert (await model.complete(HELLO)).message.text == "Still here."
