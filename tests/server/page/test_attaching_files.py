"""Files are attached by a button, by pasting and by dropping, within the limit."""

import pytest
from playwright.async_api import expect

from hack.scripted_model import Status, in_turn

pytestmark = pytest.mark.asyncio(loop_scope="session")

# Noise, which PNG cannot compress.
PHOTO = """async (side) => {
    const canvas = new OffscreenCanvas(side, side), noise = new ImageData(side, side);
    noise.data.forEach((_, at) => (noise.data[at] = at % 4 == 3 ? 255 : 100 + Math.random() * 30));
    canvas.getContext("2d").putImageData(noise, 0, 0);
    const transfer = new DataTransfer();
    transfer.items.add(new File([await canvas.convertToBlob()], "photo.png", {type: "image/png"}));
    return transfer;
}"""
PASTE = """(box, clipboardData) =>
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}))"""


async def choose(tab, name, content):
    async with tab.page.expect_file_chooser() as chooser:
        await tab.button("Attach files").click()
    await (await chooser.value).set_files({"name": name, "mimeType": "", "buffer": content})


async def test_files_reach_the_model_and_the_transcript_also_on_a_retry(agent, visit, model):
    model.script = in_turn(Status(400), "Seen.")
    async with agent() as server, visit(server) as tab:
        await choose(tab, "notes.html", b"<p>Buy tea???>>></p>")
        await tab.box.evaluate(PASTE, await tab.page.evaluate_handle(PHOTO, 8))
        await choose(tab, "mistake.txt", b"Not this.")
        await tab.button("Remove mistake.txt").click()
        await tab.page.reload()
        await expect(tab.page.get_by_text("The limit is 5 MiB.")).to_be_visible()
        await tab.button("Send").click()
        await tab.button("Retry").click()
        await expect(tab.answers).to_have_text("Seen.")
        sent = str(model.requests[-1].body)
        assert "Buy tea???>>>" in sent and "data:image/png" in sent and "Not this" not in sent

        await expect(tab.conversations).to_have_text(["notes.html"])
        await expect(tab.log.get_by_alt_text("photo.png").last).to_have_js_property(
            "naturalWidth", 8
        )
        async with tab.page.expect_download() as download:
            await tab.button("notes.html").last.click()
        assert (await (await download.value).path()).read_bytes() == b"<p>Buy tea???>>></p>"


async def test_a_large_photo_is_shrunk_and_other_files_are_refused_by_name(agent, visit):
    limit = {"MAX_ATTACHMENT_BYTES": 100 * 1024}
    async with agent(variables=limit) as server, visit(server) as tab:
        await choose(tab, "long.txt", b"x" * 103_000)
        await expect(tab.problem).to_have_text(
            "long.txt does not fit: a message may carry 100 KiB of files."
        )
        photo = await tab.page.evaluate_handle(PHOTO, 300)
        assert await photo.evaluate("(transfer) => transfer.files[0].size") > 100 * 1024
        await tab.log.dispatch_event("drop", {"dataTransfer": photo})
        await choose(tab, "program.bin", b"\0\xff\xfe")
        await expect(tab.button("Remove photo.jpg")).to_be_visible()
        await tab.say("Look.")
        await expect(tab.problem).to_contain_text("program.bin")
        await tab.button("Remove program.bin").click()
        await tab.button("Send").click()
        await expect(tab.log.get_by_alt_text("photo.jpg")).to_be_visible()
