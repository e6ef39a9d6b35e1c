"""A caller's text files, images and PDFs reach the model, in this turn and in later ones."""

import base64
import json

import pytest

from hack.scripted_model import Call, in_turn
from tests.support.server.agent_servers import answer_of, message, serve
from tests.support.server.projects import markdown, project
from tests.support.server.sample_files import parts, pdf, png


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_each_api_gets_each_kind_in_every_turn(environment, model, api):
    files = {"notes.md": b"# Tea\r\nGreen", "dot.png": png(), "bill.pdf": pdf("Total 7")}

    async with serve(environment(MODEL_API=api)) as agent:
        first = await agent.send("", parts=parts("What is this?", files))
        answer_of(await agent.send("And now?", contextId=first["contextId"]))

    assert [request.api for request in model.requests] == [api, api]
    for request in model.requests:
        assert request.files == [("image/png", png()), ("application/pdf", pdf("Total 7"))]
        said = "\n".join(turn.text for turn in request.messages)
        assert '<file name="notes.md">\n# Tea\nGreen\n</file>' in said
        assert "dot.png" in said
        assert "What is this?" in said
        # A server that only imitates Anthropic's API may skip the PDF.
        assert ("Total 7" in said) == (api == "anthropic")


async def test_a_message_of_a2a_0_3_may_be_one_file(environment, model):
    image = png(padding=3000)
    file = {"bytes": base64.b64encode(image).decode(), "name": "a.jpg", "mimeType": "image/jpg"}
    sent = message("", role="user", parts=[{"kind": "file", "file": file}])
    request = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": sent}}

    async with serve(environment(A2A_MAX_REQUEST_BYTES=2000)) as agent:
        response = await agent.http.post("", json=request, headers={"A2A-Version": "0.3"})
        card = (await agent.http.get(".well-known/agent-card.json")).json()

    assert model.requests[0].files == [("image/png", image)]
    [shown] = response.json()["result"]["history"][0]["parts"]
    assert shown["metadata"]["file"] == {
        "name": "a.jpg",
        "mediaType": "image/png",
        "size": len(image),
    }
    assert file["bytes"] not in json.dumps(response.json())
    assert {"text/plain", "image/png", "application/pdf"} < set(card["defaultInputModes"])


async def test_an_answer_may_carry_files(environment, model):
    model.script = in_turn(Call("ask_user", {"question": "Which one?"}), "That one.")

    async with serve(environment()) as agent:
        task = await agent.send("Find my cup")
        task = await agent.send("", taskId=task["id"], parts=parts("", {"cup.png": png()}))

    assert (answer_of(task), model.requests[1].files) == ("That one.", [("image/png", png())])


async def test_only_the_text_starts_a_command(environment, model):
    async with serve(
        environment(project({".claude/commands/ship.md": markdown("Ship it.")}))
    ) as agent:
        await agent.send("", parts=parts("", {"/ship": b"/ship now"}))
        await agent.send("", parts=parts("/ship", {"list.txt": b"cups"}))

    as_file, as_text = (request.prompt for request in model.requests)
    assert as_file == '<file name="ship">\n/ship now\n</file>'
    assert "cups" in as_text
    assert "Ship it." in as_text
