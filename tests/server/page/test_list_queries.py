"""The page's lists are the same on both databases, with thousands of runs."""

from tests.support.server.agent_servers import serve
from tests.support.server.stored_runs import sql

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
# A thousand conversations of three runs, many of them from the same millisecond.
FILLING = (
    f"""{NUMBERS} INSERT INTO agentfolder_conversations
        (agent, owner, context_id, last_place, used_at)
    SELECT agent, owner, 'c' || i, 3, used_at - 1 - i / 7 FROM n, agentfolder_conversations
    WHERE i <= 1000""",
    f"""{NUMBERS} INSERT INTO agentfolder_runs
        (id, agent, owner, context_id, place, state, event_count, created_at, updated_at)
    SELECT 'r' || i, agent, owner, 'c' || ((i + 2) / 3), i, state, 1, i, updated_at
    FROM n, agentfolder_runs""",
    f"""{NUMBERS} INSERT INTO agentfolder_events (run_id, position, kind, body)
    SELECT 'r' || i, 0, 'message', '{{"id":"m","text":"Message ' || i || '"}}' FROM n""",
)


async def test_pages_hold_each_conversation_once_under_its_first_message(environment, database_url):
    async with serve(environment(AGENT_UI="true", DATABASE_URL=database_url)) as agent:
        # Only the start of a message is read, which here ends within a character.
        await agent.send("Tea\0\n please " + "🍵" * 500)
        await sql(database_url, *FILLING)
        listed, query = [], {}
        for _ in range(3):
            page = (await agent.http.get("ui/api/overview", params=query)).json()
            listed += page["conversations"]
            query = {"time": listed[-1]["usedAt"], "id": listed[-1]["id"]}
        query = {"conversation": "c2"}
        opened = (await agent.http.get("ui/api/conversation", params=query)).json()
        query["known"] = opened["version"]
        unchanged = (await agent.http.get("ui/api/conversation", params=query)).json()

    assert listed[0]["title"] == "Tea\0 please " + "🍵" * 68
    expected = sorted(range(1, 1001), key=lambda i: (-(i // 7), f"c{i}"), reverse=True)[:89]
    assert [each["title"] for each in listed[1:]] == [f"Message {i * 3 - 2}" for i in expected]
    assert page["hasMore"]
    assert [run["id"] for run in opened["runs"]] == ["r4", "r5", "r6"]
    assert unchanged == {"version": opened["version"]}
