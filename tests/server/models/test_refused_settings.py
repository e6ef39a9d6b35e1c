"""A setting that the provider refuses is lowered or left out, and one of ours may be raised."""

import pytest

from hack.scripted_model import Say, Status, in_turn
from tests.support.server.model_calls import HELLO, failure, output_limit

SAMPLED = HELLO._replace(generation={"temperature": 0.2, "top_p": 0.9})
DEFAULT_LIMIT = HELLO._replace(max_output_tokens=4096, output_limit_is_default=True)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("temperature", "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("temperature", "`temperature` and `top_p` cannot both be specified for this model."),
        ("top_p", "topP is deprecated for this model."),
    ],
)
async def test_a_sampling_setting_is_left_out_from_then_on(server, connect, name, complaint):
    server.script = lambda request: Status(400, complaint) if name in request.body else "Fine."
    model = connect()
    for _ in range(2):
        await model.complete(SAMPLED)
    assert len(server.requests) == 3
    assert SAMPLED.generation.keys() - server.requests[-1].body.keys() == {name}


async def test_a_guess_that_did_not_help_is_forgotten(server, connect):
    server.script = in_turn(*[Status(400, "No talk of temperature.")] * 2, "Fine.")
    model = connect()
    assert "No talk of temperature." in str(await failure(model, SAMPLED))
    await model.complete(SAMPLED)
    assert server.requests[-1].body["temperature"] == 0.2


@pytest.mark.parametrize("api", ["anthropic"])
async def test_a_thinking_budget_is_left_out(server, connect):
    complaint = '"thinking.type.enabled" is not supported. Use "output_config.effort".'
    server.script = lambda request: Status(400, complaint) if "thinking" in request.body else "Ok"
    generation = {"thinking_budget": 2000, "reasoning_effort": "low"}
    await connect().complete(HELLO._replace(generation=generation))
    assert server.requests[-1].body["output_config"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("complaint", "lowered"),
    [
        (
            "max_tokens is too large: 16000. This model supports at most 4096 completion tokens",
            4096,
        ),
        ("max_tokens: 16000 > 4096, the maximum number of output tokens for c-20240307", 4096),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 4096]", 4096),
        ("`max_tokens` must be at most `4096`, which is less than the `context_window`", 4096),
        ("maxOutputTokens has the range from 1 (inclusive) to 4097 (exclusive)", 4096),
        ("maxOutputTokens is too high.", 4000),
    ],
)
async def test_an_output_limit_is_lowered(server, connect, complaint, lowered):
    server.script = lambda sent: Status(400, complaint) if output_limit(sent) > 4096 else "Fine."
    await connect().complete(HELLO._replace(max_output_tokens=16_000))
    assert output_limit(server.requests[-1]) == lowered


@pytest.mark.parametrize(
    ("refusal", "next_limit"),
    [
        (Status(500, "Upstream: max_tokens: 16000 > 4096"), 4096),
        (
            Status(402, "This requires more credits, or fewer max_tokens. You can afford 4096"),
            16_000,
        ),
    ],
)
async def test_an_output_limit_is_lowered_whatever_the_status(server, connect, refusal, next_limit):
    server.script = in_turn(refusal, "Fine.")
    model = connect(attempts=1)
    for _ in range(2):
        await model.complete(HELLO._replace(max_output_tokens=16_000))
    assert [output_limit(sent) for sent in server.requests] == [16_000, 4096, next_limit]


@pytest.mark.parametrize("api", ["anthropic"])
async def test_what_one_conversation_cannot_have_stays_for_the_next(server, connect):
    server.script = in_turn(Status(400, "messages.1.content.0: Expected `thinking`"), "Fine.")
    model = connect()
    for _ in range(2):
        await model.complete(HELLO._replace(generation={"thinking_budget": 2000}))
    assert ["thinking" in sent.body for sent in server.requests] == [True, False, True]


async def test_a_default_limit_that_reasoning_used_up_is_raised(server, connect):
    spent = Say(stop="max_tokens", output_tokens=4096)
    server.script = lambda request: spent if output_limit(request) < 10_000 else "Fine."
    model = connect()
    discarded = []
    reply = await model.complete(DEFAULT_LIMIT, on_discarded=discarded.append)
    await model.complete(DEFAULT_LIMIT)
    assert (reply.message.text, [each.usage.output for each in discarded]) == ("Fine.", [4096])
    assert [output_limit(sent) for sent in server.requests] == [4096, 32_000, 32_000]


@pytest.mark.parametrize(
    ("asked", "text"), [(HELLO._replace(max_output_tokens=4096), ""), (DEFAULT_LIMIT, "x" * 15_000)]
)
async def test_a_chosen_limit_holds_and_so_does_one_that_text_reached(server, connect, asked, text):
    server.script = in_turn(Say(text, stop="max_tokens", output_tokens=4096))
    assert (await connect().complete(asked)).stop == "max_tokens"
    assert [output_limit(sent) for sent in server.requests] == [4096]


async def test_a_model_that_is_known_to_reason_gets_the_room_at_once(api, server, connect):
    name = "claude-opus-5" if api == "anthropic" else "gpt-5.6-sol"
    await connect().complete(DEFAULT_LIMIT._replace(model=name))
    assert output_limit(server.requests[0]) == 32_000
