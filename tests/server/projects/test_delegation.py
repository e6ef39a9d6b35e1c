"""The tool Agent starts a subagent, which has the root agent's files, skills and servers."""

import shlex

import pytest

from hack.scripted_model import Call
from tests.support.mcp.recording_server import recording_server
from tests.support.mcp.scripted_server import scripted_program, tool
from tests.support.server.agent_servers import answer_of
from tests.support.server.projects import call, markdown, plugin, project, result_of, via


def team(**frontmatter):
    return plugin({"agents/clerk.md": markdown("You count.", name="clerk", **frontmatter)})


async def test_a_subagent_is_listed_and_takes_either_name(start, model):
    async with start(team()) as agent:
        for caller, name in (("Agent", "shop:clerk"), ("Task", "clerk")):
            system = await result_of(agent, caller, subagent_type=name, prompt="/system")
            assert system.startswith("You count.")
        assert "There is no such subagent" in await result_of(
            agent, "Agent", subagent_type="nobody", prompt="Go."
        )
        assert "Read" in await result_of(agent, "Agent", prompt="/tools")
    assert "- shop:clerk: Does a job." in model.requests[0].system


async def test_a_subagent_has_only_its_tools(start, model, workspace):
    async with start(team(tools="Read, Grep, Bash"), shell=True) as agent:
        answer = answer_of(await agent.send(via("clerk", call("Write", file_path="a", content=""))))
    assert set(model.requests[1].tools) == {"Read", "Grep", "Bash"}
    assert "no tool named 'Write'" in answer and not (workspace / "a").exists()


@pytest.mark.parametrize(
    ("own", "asked", "expected"),
    [
        ("haiku", None, "small"),
        ("sonnet", None, "scripted"),
        ("claude-opus-4-1", None, "scripted"),
        ("inherit", None, "scripted"),
        ("sonnet", "haiku", "small"),
        ("haiku", "anything", "small"),
    ],
)
async def test_only_a_mapped_alias_changes_the_model(start, model, own, asked, expected):
    async with start(team(model=own), model={"aliases": {"haiku": "small"}}) as agent:
        more = {"model": asked} if asked else {}
        await result_of(agent, "Agent", subagent_type="clerk", prompt="Go.", **more)
    assert [request.model for request in model.requests] == ["scripted", expected, "scripted"]


async def test_subagents_nest_three_deep(start, model):
    again = {"subagent_type": "clerk", "prompt": "Go."}
    model.script = lambda request: request.results[0] if request.results else Call("Agent", again)
    async with start(team()) as agent:
        assert "Agent was refused" in answer_of(await agent.send("Go."))
    offered = ["Agent" in request.tools for request in model.requests if not request.results]
    assert offered == [True, True, True, False]


async def test_subagents_share_the_plugins_servers(start, model):
    async with recording_server() as recorder:
        files = team(tools="mcp__plugin_shop_ledger") | {".mcp.json": recorder.mcp_json}
        async with start(files) as agent:
            await agent.send(via("clerk", call("mcp__plugin_shop_ledger__note", text="a")))
    assert recorder.notes == ["a"]
    assert set(model.requests[1].tools) == {"mcp__plugin_shop_ledger__note"}


async def test_subagents_own_servers_start_together(start, model, tmp_path):
    """Each server waits for the other, so neither would answer if they started in turn."""
    program = scripted_program(tools=[tool("count")])
    words = shlex.join(part.expand({}) for part in (program.command, *program.args))
    files = {}
    for name, other in ("ab", "ba"):
        wait = f"touch {tmp_path}/{name}; until [ -e {tmp_path}/{other} ]; do sleep 0.05; done"
        server = {"command": "sh", "args": ["-c", f"{wait}; exec {words}"]}
        files[f".claude/agents/{name}.md"] = markdown("Go.", name=name, mcpServers=[{name: server}])
    async with start(project(files), variables={"MCP_ALLOW_STDIO": "true"}) as agent:
        await agent.send(f"{via('a', 'Go.')}\n{via('b', 'Go.')}")
    served = [[name for name in each.tools if "mcp__" in name] for each in model.requests]
    assert served == [[], ["mcp__a__count"], [], ["mcp__b__count"], []]
