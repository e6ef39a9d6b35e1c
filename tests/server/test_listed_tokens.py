"""Whose runs a token of A2A_BEARER_TOKENS gets when the list is edited."""

from pathlib import Path

import pytest

from agentfolder.folder.definition import Schedule
from agentfolder.server.store.tokens import TokenList
from tests.support.server.agent_servers import AgentClient, serve, until
from tests.support.server.stored_runs import load_dump


@pytest.mark.parametrize(
    ("lists", "owners"),
    [
        (["a,,b"], "a=0 b=1"),
        (["a,b,c", "c,a,b"], "a=0 b=1 c=2"),
        (["a,b,c", "a,c"], "a=0 c=2"),
        (["a,b,c", "a,,c"], "a=0 c=2"),
        (["a,b,c", "a,x,c"], "a=0 x=1 c=2"),
        (["a,b,c", "a,,x"], "a=0 x=2"),
        (["a,b,c", "a,c,x"], "a=0 c=2 x=new"),
        (["a,b", "x,a,b"], "x=new a=0 b=1"),
        (["a,b", "a", "a,x"], "a=0 x=new"),
        (["a,b", "a,", "a,x"], "a=0 x=new"),
        (["a,b", "a", "b,a"], "a=0 b=1"),
        (["a,b", "a,x", "a,b", "a,x"], "a=0 x=1"),
    ],
)
def test_a_token_keeps_its_owner_and_only_a_rotation_passes_one_on(lists, owners):
    known = TokenList()
    for listed in lists:
        known = known.followed_by(listed.split(","))
    found = {token: known.owners[token] for token in known.places if token}
    assert {token: o if o in ("0", "1", "2") else "new" for token, o in found.items()} == dict(
        pair.split("=") for pair in owners.split()
    )


async def test_removing_a_token_gives_its_runs_to_no_other(environment, database_url):
    async def tasks_of(agent, token):
        return len(await AgentClient(agent.url, token).tasks())

    def listing(tokens):
        variables = {"DATABASE_URL": database_url, "RUN_RETENTION_DAYS": 0}
        return serve(environment(A2A_BEARER_TOKENS=tokens, **variables))

    await load_dump(database_url, Path(__file__).with_name("schema_1.sql"))
    async with listing("ay,bee") as agent:
        await AgentClient(agent.url, "bee").send("Hello")
        assert [await tasks_of(agent, token) for token in ("ay", "bee")] == [4, 1]
    async with listing("bee,sea") as agent:
        assert [await tasks_of(agent, token) for token in ("bee", "sea")] == [1, 0]
    async with listing("bee,sea,ay") as agent:
        assert await tasks_of(agent, "ay") == 4


async def test_scheduled_runs_go_to_whichever_token_is_first(environment):
    async with serve(environment(A2A_BEARER_TOKENS="ay,bee")):
        pass
    once = (Schedule("once", "Go.", after_seconds=0),)
    async with serve(environment(A2A_BEARER_TOKENS="bee"), schedules=once) as agent:
        (task,) = await until(AgentClient(agent.url, "bee").tasks)
    assert task["metadata"]["schedule"] == "once"
