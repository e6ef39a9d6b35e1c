"""What the outcome of each hook means for a run."""

import pytest

from agentfolder.folder.definition import HookEvent
from agentfolder.server.tools.schemas.aliases import argument_aliases
from hack.scripted_model import Status, in_turn
from tests.support.mcp.scripted_server import scripted_program, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.agent_servers import answer_of, serve, state_of, status_of


@pytest.fixture
def hooked(environment):
    def start(**commands):
        hooks = {HookEvent(event): (command,) for event, command in commands.items()}
        return serve(environment(AGENT_ALLOW_SHELL="true"), hooks=hooks)

    return start


async def test_output_joins_the_conversation(hooked, model):
    model.script = in_turn("ok")
    async with hooked(
        agentSpawn="echo $AGENT on $MODEL in $SESSION_ID",
        preTurn="echo about $PROMPT",
        postTurn="echo noted",
    ) as agent:
        for prompt in ("one", "two"):
            await agent.send(prompt, contextId="c")

    assert [turn.text for turn in model.requests[-1].messages] == [
        "helper on scripted in c",
        "one\n\nabout one",
        "ok",
        "noted",
        "two\n\nabout two",
    ]


async def test_a_blocked_turn_is_rejected(hooked, model):
    async with hooked(preTurn="echo Not today. >&2; exit 2") as agent:
        task = await agent.send("Hello")
    assert (state_of(task), status_of(task), model.requests) == ("REJECTED", "Not today.", [])


async def test_a_blocking_end_starts_another_turn(hooked, model, tmp_path):
    model.script = lambda request: f"Re: {request.prompt}"
    async with hooked(postTurn=f"mkdir {tmp_path}/once || exit 0; echo Again >&2; exit 2") as agent:
        assert answer_of(await agent.send("Hello")) == "Re: Again"


async def test_an_end_that_always_blocks_fails_the_run(hooked):
    async with hooked(postTurn="echo Again >&2; exit 2") as agent:
        assert "more than 20 further turns" in status_of(await agent.send("Hello"))


@pytest.mark.parametrize(
    ("commands", "result"),
    [
        ({"preTool": 'echo "no $TOOL $ARGS" >&2; exit 2'}, 'no look {"a": 1}'),
        (
            {"preTool": "echo ignored", "postTool": "echo PS"},
            "There is no tool named 'look'.\n\nPS",
        ),
        ({"postTool": "echo ${#RESULT} >&2; exit 2"}, "30"),
    ],
)
async def test_tool_hooks_shape_the_result(hooked, commands, result):
    async with hooked(**commands) as agent:
        assert answer_of(await agent.send('/call look {"a": 1}')) == result


@pytest.mark.parametrize(
    ("command", "state"), [("test $ERROR_TYPE = rate_limit", "FAILED"), ("exit 2", "COMPLETED")]
)
async def test_a_handled_error_is_not_retried(hooked, model, command, state):
    model.script = in_turn(Status(429), "ok")
    async with hooked(turnError=command) as agent:
        assert state_of(await agent.send("Hello")) == state


async def test_a_replay_runs_no_hook_again(hooked, tmp_path):
    events = ("agentSpawn", "preTurn", "preTool", "postTool", "postTurn")
    async with hooked(**{event: f"echo {event} >> {tmp_path}/fired" for event in events}) as agent:
        task = await agent.send('/call ask_user {"question": "Sure?"}')
        assert answer_of(await agent.send("yes", taskId=task["id"])) == "yes"
    assert tuple((tmp_path / "fired").read_text().split()) == events


async def test_commands_add_to_the_prompt_afresh_for_each_run(environment, tmp_path):
    commands = (f"echo run >> {tmp_path}/runs; grep -c . {tmp_path}/runs",)
    async with serve(environment(AGENT_ALLOW_SHELL="true"), prompt_commands=commands) as agent:
        prompts = [answer_of(await agent.send("/system")) for _ in range(2)]
    assert prompts == ["You are a helper.\n\n1", "You are a helper.\n\n2"]


async def test_a_tool_hook_gets_the_names_that_an_mcp_server_uses(environment):
    [argument] = argument_aliases(["$filter"]).values()
    program = scripted_program(tools=[tool("goods.stock", inputSchema={"required": ["$filter"]})])
    call = f'/call peer__goods_stock_227e7f {{"{argument}": "new"}}'
    async with serve(
        environment(AGENT_ALLOW_SHELL="true", MCP_ALLOW_STDIO="true"),
        hooks={HookEvent.PRE_TOOL: ('echo "$TOOL $ARGS" >&2; exit 2',)},
        mcp_servers=(server(program),),
    ) as agent:
        assert answer_of(await agent.send(call)) == 'peer__goods.stock {"$filter": "new"}'
