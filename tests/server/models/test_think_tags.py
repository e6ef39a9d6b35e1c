"""Reasoning that a server leaves in the text is no part of the answer."""

import pytest

from hack.scripted_model import in_turn
from tests.support.server.model_calls import HELLO, delta, event_stream

IN_CODE = ["```\nHmm.\n</think>\nYes.\n```", "Run sed 's#.*</think>##' on it."]


@pytest.fixture
def api():
    return "openai"


@pytest.fixture(autouse=True, params=["busy", "idle"])
def busy_or_idle(request, keep_up):
    if request.param == "idle":
        keep_up()


def streamed(text, size):
    pieces = (text[start : start + size] for start in range(0, len(text), size))
    return in_turn(event_stream(*(delta(content=piece) for piece in pieces), "[DONE]"))


async def heard(model):
    pieces = []
    reply = await model.complete(HELLO, pieces.append)
    return "".join(pieces), reply.message.text


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("tag", ["think", "mm:think"])
async def test_between_tags(server, connect, tag, size):
    server.script = streamed(f"<{tag}>\nHmm.</{tag}>\n\nFive days.", size)
    assert await heard(connect()) == ("Five days.", "Five days.")


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(
    "start", ["Hmm.\n</think>\n\n", 'Say "Fine."</think>', "Hm</think>\n", "Hmm.</mm:think>"]
)
async def test_before_a_closing_tag_alone(server, connect, start, size):
    server.script = streamed(f"{start}Five days.", size)
    model = connect()
    assert (await heard(model))[1] == "Five days."
    assert await heard(model) == ("Five days.", "Five days.")


@pytest.mark.parametrize(
    "text",
    ["Put it in <think> and </think>.", "It ends with `</think>`.", "<m", "<b>Hi</b>", *IN_CODE],
)
async def test_an_answer_about_tags_stays_whole(server, connect, text):
    server.script = streamed(text, 3)
    assert (await heard(connect()))[1] == text
