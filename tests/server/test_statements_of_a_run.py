"""A run takes few statements, each of which costs PostgreSQL's client a round trip."""

from sqlalchemy import Engine, event

from hack.scripted_model import Call, Say, in_turn
from tests.support.server.agent_servers import answer_of, serve


async def test_rows_are_inserted_together_and_an_empty_conversation_is_not_read(
    environment, model, database_url
):
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    def count(words):
        return sum(words in statement for statement in statements)

    model.script = in_turn(Say(calls=[Call("ui_catalog") for _ in range(15)]), "Done.")
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        event.listen(Engine, "before_cursor_execute", note)
        try:
            assert answer_of(await agent.send("Go", contextId="c")) == "Done."
        finally:
            event.remove(Engine, "before_cursor_execute", note)
        await agent.send("Again", contextId="c")

    assert len(model.requests[-1].messages) == 19
    assert count("INSERT INTO agentfolder_messages") == 2
    assert count("message FROM agentfolder_messages") == 0
    # The message, two responses, each call's start and finish, and the end.
    assert count("INSERT INTO agentfolder_events") == 34
