"""A page of tasks takes the same number of queries, however many tasks it holds."""

from sqlalchemy import Engine, event

from tests.support.server.agent_servers import answer_of, serve


async def test_one_query_reads_the_events_of_a_whole_page(environment, database_url, model):
    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    model.script, statements = lambda request: request.prompt.upper(), []
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        for prompt in "abc":
            await agent.send(prompt, contextId=prompt)
        event.listen(Engine, "before_cursor_execute", note)
        try:
            tasks = await agent.tasks(includeArtifacts=True)
        finally:
            event.remove(Engine, "before_cursor_execute", note)

    assert {task["contextId"]: answer_of(task) for task in tasks} == {"a": "A", "b": "B", "c": "C"}
    assert sum("agentfolder_events" in statement for statement in statements) == 1
