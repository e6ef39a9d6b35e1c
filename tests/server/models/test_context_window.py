"""A full window ends no conversation."""

import pytest

from agentfolder.server.conversation import Message
from hack.scripted_model import Say, Status, in_turn
from tests.support.server.model_calls import HELLO, failure, output_limit

LONG = HELLO._replace(
    max_output_tokens=4096,
    messages=[
        *[Message(role="user", text="Go on."), Message(role="assistant", text="word " * 800)] * 20,
        Message(role="user", text="And now?"),
    ],
)
STATING = [
    "This model's maximum context length is 4096 tokens. However, you requested 24216 tokens.",
    "prompt is too long: 20,030 tokens > 4,096 maximum",
    "input length and `max_tokens` exceed context limit: 20030 + 4096 > 4096",
    "The input token count (20030) exceeds the maximum number of tokens allowed (4096).",
    "request (20030 tokens) exceeds the available context size (4096 tokens), try increasing it",
    "Prompt contains 20030 tokens, too large for model with 4096 maximum context length",
    "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 20030 `inputs` tokens",
    "Your request exceeded model token limit: 4096",
    "Range of input length should be [1, 4096]",
    "prompt token count of 20030 exceeds the limit of 4096",
]


def size_of(request, characters_a_token=4):
    return (
        len(request.system + "".join(turn.text for turn in request.messages)) // characters_a_token
    )


def small_window(refusal, characters_a_token=4):
    def script(request):
        needed = size_of(request, characters_a_token) + output_limit(request)
        return refusal if needed > 4096 else "Fine."

    return script


@pytest.mark.parametrize("api", ["openai"])
@pytest.mark.parametrize("complaint", STATING)
async def test_the_window_is_learnt_from_one_refusal(server, connect, complaint):
    server.script = small_window(Status(400, complaint))
    model = connect()
    for _ in range(2):
        await model.complete(LONG)
    assert (len(server.requests), model.context_window("small")) == (3, 4096)
    assert server.requests[-1].prompt == "And now?"
    assert size_of(server.requests[-1]) > 2000


@pytest.mark.parametrize(
    "refusal", [Status(400, "Your input exceeds the context window."), Status(413, "Too large.")]
)
async def test_a_window_of_unstated_size_is_found(server, connect, refusal):
    server.script = small_window(refusal)
    model = connect()
    await model.complete(LONG)
    server.requests.clear()
    await model.complete(LONG)
    [sent] = server.requests
    assert size_of(sent) > 1000


async def test_dense_text_is_cut_further_but_only_for_its_own_call(server, connect):
    server.script = small_window(Status(400, STATING[0]), characters_a_token=1)
    model = connect()
    assert (await model.complete(LONG)).message.text == "Fine."
    assert model.context_window("small") == 4096


async def test_an_output_limit_as_large_as_the_window_is_lowered(server, connect):
    server.script = small_window(Status(400, STATING[0]))
    await connect().complete(HELLO._replace(max_output_tokens=16_000))
    assert [4000 < output_limit(sent) < 4096 for sent in server.requests] == [False, True]


async def test_a_window_that_is_given_or_listed_needs_no_refusal(server, connect):
    await connect(window=4096).complete(LONG)
    await connect().complete(LONG._replace(model="gpt-4"))
    given, listed = (size_of(sent) + output_limit(sent) for sent in server.requests)
    assert 3000 < given <= 4096 < listed <= 8192


@pytest.mark.parametrize("complaint", [STATING[0], "context_length_exceeded"])
async def test_only_a_message_that_cannot_fit_by_itself_fails(server, connect, complaint):
    server.script = small_window(Status(400, complaint))
    model, huge = connect(), Message(role="user", text="word " * 20_000)
    error = await failure(model, LONG._replace(messages=[*LONG.messages, huge]))
    assert (error.kind, complaint in str(error)) == ("context_overflow", True)
    assert [turn.text for turn in server.requests[-1].messages] == [huge.text]
    assert len(server.requests) <= 4
    assert model.context_window("small") is None


async def test_a_reply_that_met_the_windows_edge_gets_more_room(server, connect):
    at_the_edge = Say("Well", stop="max_tokens", input_tokens=20_470, output_tokens=10)
    server.script = in_turn(at_the_edge, "Fine.")
    assert (await connect().complete(LONG)).message.text == "Fine."
    first, second = server.requests
    assert size_of(second) < size_of(first) * 0.7


async def test_a_limit_for_a_minute_that_one_request_exceeds(server, connect):
    complaint = "Request too large on tokens per min (TPM): Limit 4096, Requested 24000."
    server.script = small_window(Status(429, complaint))
    await connect(attempts=1).complete(LONG)
    assert len(server.requests) == 2


async def test_words_that_only_suggest_a_full_window(server, connect):
    server.script = small_window(Status(400, "The input is far too large for us."))
    assert (await connect().complete(LONG)).message.text == "Fine."


async def test_a_message_that_nearly_fills_the_window(server, connect):
    server.script = small_window(Status(400, STATING[0]))
    long = HELLO._replace(messages=[Message(role="user", text="word" * 3700)])
    assert (await connect().complete(long._replace(max_output_tokens=4096))).stop == "end_turn"


@pytest.mark.parametrize(
    ("passing", "first"),
    [
        (Status(500, "Context size has been exceeded."), LONG),
        (Status(400, "Context size has been exceeded."), HELLO._replace(max_output_tokens=4096)),
        (Status(503, "Too many tokens, please wait before trying again."), LONG),
        (Say(stop="max_tokens", input_tokens=2040, output_tokens=10), LONG),
    ],
)
async def test_a_passing_fault_costs_no_later_call(server, connect, passing, first):
    server.script = in_turn(passing, "Fine.")
    model = connect()
    await model.complete(first)
    await model.complete(LONG)
    last = server.requests[-1]
    assert (len(last.messages), output_limit(last)) == (len(LONG.messages), 4096)


async def test_a_guess_that_was_too_low_grows_back(server, connect):
    server.script = in_turn(Status(400, "Context size has been exceeded."), "Fine.")
    model = connect()
    for _ in range(12):
        await model.complete(LONG)
    lengths = [len(sent.messages) for sent in server.requests]
    assert lengths[2] < lengths[-1] == len(LONG.messages)


async def test_a_reply_that_always_runs_to_the_edge_is_repeated_once(server, connect):
    server.script = in_turn(Say(stop="max_tokens", input_tokens=20_470, output_tokens=10))
    assert ((await connect().complete(LONG)).stop, len(server.requests)) == ("max_tokens", 2)
