"""The built-in server with a script in place of its run loop, for the A2A compatibility kit.

    python hack/a2a_tck_agent.py

It listens on 127.0.0.1:9999, takes the token `secret` and keeps its runs in a temporary SQLite
file, unless LISTEN_ADDR, A2A_BEARER_TOKENS or DATABASE_URL say otherwise. The kit picks a behaviour
by the start of a message's id.

The kit's branch 1.0-dev cannot send a token, so a pytest plugin has to add the header. The kit
listens on all interfaces, so give it a network namespace of its own. Its CORE-SEND-003 passes
without showing what it asks for: the server takes its three letters of an unknown media type as
text, and the test expects no error.
"""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.lifecycle import running
from agentfolder.server.boot.startup import prepare
from agentfolder.server.runs.events import (
    Attached,
    Chunk,
    MessageReceived,
    QuestionAsked,
    ended,
    new_id,
)
from agentfolder.server.runs.run import Outcome, Run
from agentfolder.server.store.records import RunState

FILE = {"filename": "output.txt", "mediaType": "text/plain"}
PARTS = {
    "tck-artifact-text": {"text": "Generated text content"},
    "tck-artifact-data": {"data": {"key": "value", "count": 42}},
    "tck-artifact-file-url": FILE | {"url": "https://example.com/output.txt"},
    "tck-artifact-file": FILE | {"raw": "dGV4dA=="},
    "tck-stream-artifact-file": FILE | {"raw": "dGV4dA=="},
}
STREAMED = {
    "tck-stream-001": ["Stream hello from TCK"],
    "tck-stream-003": ["Stream task lifecycle"],
    "tck-stream-ordering-001": ["Ordered output"],
    "tck-stream-artifact-text": ["Streamed text content"],
    "tck-stream-artifact-chunked": ["chunk-1 ", "chunk-2"],
}
ENDINGS = {
    "tck-reject-task": (RunState.REJECTED, "rejected"),
    "tck-message-response": (RunState.COMPLETED, "Direct message response"),
    "": (RunState.COMPLETED, "Hello from TCK"),
}
# Twice the kit's default timeout for a stream.
SLOW_SECONDS = 4


async def execute(run: Run) -> Outcome:
    chosen = run.record.all(MessageReceived)[-1].id.startswith
    answer = None
    if prefix := next(filter(chosen, PARTS), None):
        run.add(Attached(id="output", name="", content=PARTS[prefix]))
    if prefix := next(filter(chosen, STREAMED), None):
        for number, text in enumerate(STREAMED[prefix]):
            run.stream(Chunk(text, first=number == 0))
            await asyncio.sleep(0.05)
        answer = "".join(STREAMED[prefix])
    if chosen("test-resubscribe-message-id"):
        await asyncio.sleep(SLOW_SECONDS)
    if chosen("tck-input-required"):
        return Outcome(QuestionAsked(id=new_id(), step="", text="More?"))
    end = ended(*ENDINGS[next(filter(chosen, ENDINGS))])
    return Outcome(end.model_copy(update={"answer": answer}))


async def serve(state: Path) -> None:
    folder = state / "agent"
    folder.mkdir()
    (folder / "AGENTS.md").write_text("No model reads this.")
    defaults = {"LISTEN_ADDR": "127.0.0.1:9999", "A2A_BEARER_TOKENS": "secret"}
    fixed = {"MODEL": "none", "MODEL_BASE_URL": "http://localhost/", "XDG_STATE_HOME": str(state)}
    async with running(
        prepare({**defaults, **os.environ, **fixed}, ServeArguments(folder)), execute
    ) as listening:
        print(listening.url, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, suppress(KeyboardInterrupt):
        asyncio.run(serve(Path(directory)))
