"""Files count towards a history's limits, and the oldest go first."""

from agentfolder.folder.definition import RunLimits
from agentfolder.server import history
from agentfolder.server.attachments import AttachedFile, AttachedMessage
from agentfolder.server.attachments.messages import checked_history
from agentfolder.server.conversation import PDF, TEXT, FileReference, Message, ToolCall
from agentfolder.server.redaction import Redactor
from tests.support.server.agent_servers import answer_of, serve
from tests.support.server.sample_files import parts, png

ANSWER = Message(role="assistant", text="ok")
CALL = Message(role="assistant", tool_calls=(ToolCall(id="1", name="t", arguments="{}"),))


def carrying(name, role="user", media_type="image/png", size=100, **fields):
    file = FileReference(id=name, name=name, media_type=media_type, size=size, **fields)
    return Message(role=role, text="See.", files=(file,))


def names(messages):
    return [file.name for file in history.files_in(messages)]


def test_old_files_go_before_the_words_around_them():
    messages = [carrying("a"), ANSWER, carrying("b"), ANSWER, carrying("c")]
    kept = history.fitted(messages, 2 * history.IMAGE_TOKENS + 100)
    assert names(kept) == ["b", "c"]
    assert kept[0].text == 'See.\n\n[The file "a" was removed to save space.]'
    assert names(history.fitted(messages, 10)) == ["c"]


def test_a_pdf_that_does_not_fit_becomes_its_text():
    [kept] = history.fitted([carrying("a", media_type=PDF, pages=50, characters=4000)], 2000)
    assert (kept.files[0].media_type, history.tokens([kept])) == (TEXT, 1001)


def test_a_result_whose_image_does_not_fit_keeps_its_text():
    kept = history.fitted([Message(role="user", text="Go"), CALL, carrying("a", "tool")], 500)
    assert (names(kept), kept[-1].text[:4]) == ([], "See.")


def test_a_large_file_leaves_room_for_results():
    result = Message(role="tool", text="x" * 2000)
    messages = [carrying("log", media_type=TEXT, characters=100_000), CALL, result, CALL, result]
    assert history.shortened(messages, 2000) == messages


def test_one_request_carries_a_bounded_number_of_files_and_bytes():
    def screenshots(count, size):
        shots = [m for n in range(count) for m in (CALL, carrying(str(n), "tool", size=size))]
        return names(history.with_bounded_files([carrying("mine", size=size), *shots]))

    assert screenshots(30, 100) == ["mine", *map(str, range(11, 30))]
    assert screenshots(5, 2_500_000) == ["mine", "3", "4"]
    assert screenshots(5, 20 << 20) == ["mine", "4"]


async def test_a_refused_file_in_a_resent_history_becomes_a_note():
    def earlier(name, data):
        return AttachedMessage("See.", [AttachedFile(name, "", data)])

    sent = [*(earlier(f"{n}.png", png(n)) for n in range(21)), ANSWER, earlier("blank.txt", b"")]
    messages, files = await checked_history(sent, 1000, Redactor())
    assert names(messages) == [f"{n}.png" for n in range(2, 21)]
    assert len(files) == 19
    assert '"blank.txt" is empty' in messages[-1].text


async def test_a_summary_is_made_from_the_files_too(environment, model):
    model.script = lambda request: "In short." if request.system == history.SUMMARY_PROMPT else "ok"
    limits = RunLimits(max_history_tokens=1700, long_history="compact")
    async with serve(environment(), limits=limits) as agent:
        await agent.send("", parts=parts("See", {"a.txt": b"tea", "b.png": png()}), contextId="c")
        answer_of(await agent.send("word " * 200, contextId="c"))

    _, summary, last = model.requests
    assert (summary.files, last.files) == ([("image/png", png())], [])
    assert '<file name="a.txt">\ntea' in summary.messages[0].text
