"""Images and files in a chat's messages."""

import base64

import openai
import pytest

from tests.support.server.openai_clients import say
from tests.support.server.sample_files import png

pytestmark = pytest.mark.asyncio(loop_scope="module")


def encoded(data):
    return base64.b64encode(data).decode()


def image(data):
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{encoded(data)}"}}


def file(**fields):
    return {"type": "file", "file": fields}


@pytest.mark.parametrize("header", ["data:text/plain;charset=utf-8;base64,", ""])
async def test_files_reach_the_model(agent, client, header):
    notes = file(filename="notes.txt", file_data=header + encoded(b"Buy tea."))
    await say(client, [{"type": "text", "text": "Look."}, image(png()), notes])

    (request,) = agent.model.requests
    assert request.files == [("image/png", png())]
    assert "Buy tea." in str(request.messages)


@pytest.mark.parametrize("is_edited", [False, True])
async def test_so_do_those_of_earlier_messages(agent, client, is_edited):
    first = await say(client, [image(png(1))])
    await say(client, [image(png(1))], "Edited." if is_edited else first, [image(png(2))])

    assert [data for _, data in agent.model.requests[-1].files] == [png(1), png(2)]


async def test_a_file_may_answer_a_question(agent, client):
    asking = '/call ask_user {"question": "Which one?"}'
    await say(client, asking, await say(client, asking), [image(png())])

    assert agent.model.requests[-1].files == [("image/png", png())]


@pytest.mark.parametrize(
    ("make_part", "words"),
    [
        (lambda url: {"type": "image_url", "image_url": {"url": url}}, "never fetched"),
        (lambda url: file(file_data=url), "never fetched"),
        (lambda _: file(file_id="file-1"), "never fetched"),
        (lambda _: {"type": "input_audio"}, "input_audio"),
        (lambda _: file(filename="a.bin", file_data=encoded(b"\0\xff\1")), "unknown type"),
    ],
)
async def test_a_refused_file_does_not_end_the_chat(agent, client, make_part, words):
    content = [make_part(f"{agent.model.url}/chat/completions")]
    with pytest.raises(openai.BadRequestError, match=words):
        await say(client, content)
    assert agent.model.requests == []

    await say(client, content, "", "Never mind.")
    (request,) = agent.model.requests
    assert words in request.messages[0].text
    assert request.prompt == "Never mind."
