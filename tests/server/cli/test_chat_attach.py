"""`agentfolder chat --attach`, and `/attach` on a terminal."""

import asyncio

import pytest

from tests.support.cli.guarded_agent import ALICE
from tests.support.cli.terminal import Terminal
from tests.support.server.sample_files import png


@pytest.fixture
def image(tmp_path):
    (path := tmp_path / "my dot.png").write_bytes(png())
    return str(path)


async def test_files_go_with_the_first_message(guarded, model, tmp_path, image):
    (notes := tmp_path / "notes.md").write_text("Green tea")
    (large := tmp_path / "large.png").write_bytes(png(padding=12 << 20))

    async with guarded() as agent:
        await agent.command("chat", "-a", image, "--attach", str(notes), "Look", token=ALICE)
        await agent.command("chat", "-a", image, input="", token=ALICE)
        await agent.command("chat", input=f"/attach {image}\n", token=ALICE)
        refused = await agent.command("chat", "-a", str(large), "Look", token=ALICE, status=1)

    assert [len(request.files) for request in model.requests] == [1, 1, 0]
    assert "Green tea" in str(model.requests[0].messages)
    assert "cannot send large.png" in refused.stderr
    assert "5,242,880 bytes together (MAX_ATTACHMENT_BYTES)" in refused.stderr


async def test_a_person_attaches_files_as_the_chat_goes_on(guarded, model, tmp_path, image):
    (blank := tmp_path / "blank.txt").touch()

    def converse(chat):
        chat.answer("> ", "/attach missing.png")
        chat.answer("No such file", f"/attach {blank}")
        chat.answer("Attached: blank.txt", "Look")
        chat.expect('"blank.txt" is empty')
        chat.answer("No longer attached", f"/attach '{image}'")
        chat.answer("Attached: my dot.png.", "")
        chat.expect("scripted model")

    async with guarded() as agent:
        with Terminal("chat", agent.url, "--token", ALICE) as chat:
            await asyncio.to_thread(converse, chat)

    assert [request.files for request in model.requests] == [[("image/png", png())]]
