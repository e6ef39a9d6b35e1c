"""A turn writes its own messages to the store, and not the whole conversation again."""

import pytest
from sqlalchemy import Engine, event

from agentfolder.folder.definition import RunLimits
from agentfolder.server.history import SUMMARY_PROMPT
from tests.support.server.agent_servers import answer_of, serve
from tests.support.server.stored_runs import sql

TURN_TOKENS = 200
PROMPT, ANSWER = "q" * 400, "a" * 400


@pytest.fixture
def written():
    """The size of the parameters of each statement that inserts or updates."""
    sizes = []

    def count(_connection, _cursor, statement, parameters, *_):
        if statement.lstrip().startswith(("INSERT", "UPDATE")):
            sizes.append(sum(len(str(value).encode()) for value in parameters))

    event.listen(Engine, "before_cursor_execute", count)
    yield sizes
    event.remove(Engine, "before_cursor_execute", count)


@pytest.mark.parametrize(
    ("limits", "turns", "kept"),
    [
        (RunLimits(), 250, 250),
        (RunLimits(max_history_tokens=20 * TURN_TOKENS), 30, 20),
        (RunLimits(max_history_tokens=20 * TURN_TOKENS, long_history="compact"), 30, 10),
    ],
    ids=["whole", "trimmed", "compacted"],
)
async def test_every_turn_writes_about_as_much_as_the_first(
    environment, model, written, limits, turns, kept
):
    model.script = lambda request: "In short." if request.system == SUMMARY_PROMPT else ANSWER
    settings, sizes = environment(), []
    async with serve(settings, limits=limits) as agent:
        for _ in range(turns):
            written.clear()
            assert answer_of(await agent.send(PROMPT, contextId="c")) == ANSWER
            sizes.append(sum(written))

    assert len(PROMPT + ANSWER) < sizes[0] <= max(sizes) < 1.2 * sizes[0]
    stored = await sql(settings["DATABASE_URL"], "SELECT message FROM agentfolder_messages")
    assert sum(ANSWER in message for (message,) in stored) == kept
