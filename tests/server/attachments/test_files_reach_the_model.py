"""A caller's text files, images and PDFs reach the model, in this turn and in later ones."""

import pytest

from tests.support.server.agent_servers import answer_of, serve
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
