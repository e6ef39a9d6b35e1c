"""A model that refuses images or PDFs gets a note or the PDF's text, and goes on."""

import pytest

from agentfolder.server.conversation import PDF, FileContent, FileReference, Message, ToolCall
from hack.scripted_model import Status, in_turn
from tests.support.server.model_calls import HELLO, failure
from tests.support.server.sample_files import png

NO_IMAGES = Status(500, "image input is not supported - hint: provide the mmproj")
NO_PDFS = Status(400, "Unsupported chat content part type: 'file'. Supported types: image_url")
CALL = Message(role="assistant", tool_calls=(ToolCall(id="1", name="t", arguments="{}"),))
CONTENTS = {
    "old.png": FileContent(png(1)),
    "new.png": FileContent(png(2)),
    "bill.pdf": FileContent(b"%PDF-bill", "Total 7"),
    "scan.pdf": FileContent(b"%PDF-scan"),
}


@pytest.fixture
def api():
    return "openai"


def reference(name):
    kind = {"media_type": PDF, "pages": 1} if name.endswith("pdf") else {"media_type": "image/png"}
    return FileReference(
        id=name, name=name, size=9, characters=len(CONTENTS[name].pdf_text), **kind
    )


def with_files(*own, returned=()):
    """A request with the caller's own files, and a tool's result for each of `returned`."""
    messages = [Message(role="user", text="Look", files=tuple(map(reference, own)))]
    for name in returned:
        messages += [CALL, Message(role="tool", call_id="1", text="Here", files=(reference(name),))]
    return HELLO._replace(messages=messages, files=CONTENTS, required_files=frozenset(own))


def refusing(refusal):
    return lambda request: refusal if request.files else "ok"


@pytest.mark.parametrize(
    ("refusal", "requests"),
    [
        (NO_IMAGES, 3),
        (Status(400, "messages[2]: unknown variant `image_url`, expected `text`"), 3),
        (Status(404, "No endpoints found that support image input"), 3),
        (Status(400, "small is not a multimodal model"), 3),
        (Status(422, "Provider returned error"), 4),
        (Status(413, "Request Entity Too Large"), 4),
        (Status(500, "Internal error"), 6),
    ],
)
async def test_a_tools_image_gives_way_to_a_note(connect, server, refusal, requests):
    server.script, model = refusing(refusal), connect()
    for _ in range(2):
        await model.complete(with_files(returned=["new.png"]))
        assert '"new.png" was left out' in server.requests[-1].results[0]
    assert len(server.requests) == requests


async def test_one_faulty_image_hides_no_later_one(connect, server):
    faulty = Status(400, "You uploaded an unsupported image.")
    server.script = lambda request: faulty if ("image/png", png(1)) in request.files else "ok"
    await connect().complete(with_files(returned=["old.png", "new.png"]))
    assert server.requests[-1].files == [("image/png", png(2))]


@pytest.mark.parametrize("refusal", [NO_PDFS, Status(400, "At most 100 PDF pages")])
async def test_a_pdf_gives_way_to_its_text(connect, server, refusal):
    server.script = lambda request: refusal if PDF in dict(request.files) else "ok"
    await connect().complete(with_files("bill.pdf", "new.png"))
    assert server.requests[-1].files == [("image/png", png(2))]
    assert server.requests[-1].messages[0].text == '<file name="bill.pdf">\nTotal 7\n</file>'


@pytest.mark.parametrize(
    ("name", "refusal", "cause"),
    [
        ("new.png", NO_IMAGES, 'takes no images, so it cannot read "new.png". '),
        ("scan.pdf", NO_PDFS, 'cannot read "scan.pdf", which holds no text'),
        ("new.png", Status(400, "Could not process image"), '"new.png" was refused by the model'),
        ("new.png", Status(413, "Too large."), '"new.png" is too large for the model'),
    ],
)
async def test_the_callers_own_file_is_never_left_out(connect, server, name, refusal, cause):
    server.script = refusing(refusal)
    error = await failure(connect(), with_files(name))
    assert (cause in str(error), error.retryable) == (True, False), error
    assert all(request.files for request in server.requests)


async def test_a_model_that_takes_a_callers_image_gets_those_of_tools_again(connect, server):
    server.script, model = in_turn(NO_IMAGES, "ok"), connect()
    tools_image = with_files(returned=["new.png"])
    for request in (tools_image, with_files("old.png"), tools_image):
        await model.complete(request)
    assert [len(request.files) for request in server.requests] == [1, 0, 1, 1]
