"""Folders of the other formats, from their files to what the model and the caller see."""

import json
import sys

import pytest

from hack import demo_mcp_server
from hack.scripted_model import Call, in_turn
from tests.support.server.agent_servers import answer_of, serve, state_of, status_of


def call(tool, **arguments):
    return f"/call {tool} {json.dumps(arguments)}"


async def test_a_claude_agent_reads_its_knowledge_and_has_ten_turns(environment, model):
    files = {
        ".claude/agents/shop/AGENTS.md": "You sell {{bikes}}.",
        ".claude/agents/shop/knowledge/prices.md": "A bell is 4 euros.",
    }
    async with serve(environment(files)) as agent:
        task = await agent.send(call("search_files", query="bell") + "\n/system")
        assert answer_of(task) == "knowledge/prices.md:1: A bell is 4 euros.\nYou sell {{bikes}}."

        model.script = in_turn(Call("list_files"))
        assert "after 10 turns" in status_of(await agent.send("Go"))


async def test_an_a3s_agent_brings_its_model_and_a_script(environment, model):
    files = {
        "instructions.md": "You keep notes.",
        "agent.acl": """default_model = "claude/small"
providers "claude" { api_key = env("LAB_KEY")  base_url = env("LAB_URL")  models "small" {} }""",
        "tools/shout.md": "---\nkind: script\npath: shout.js\nallowed_tools: [read]\n---\nShouts.",
        "shout.js": "async function run(ctx) { return (await ctx.readFile('a')).toUpperCase() }",
    }
    unset = dict.fromkeys(["MODEL", "MODEL_BASE_URL", "MODEL_API_KEY"])
    async with serve(environment(files, LAB_KEY="lab-key", LAB_URL=model.url, **unset)) as agent:
        task = await agent.send(call("write", file_path="a", content="tea") + "\n" + call("shout"))

    assert answer_of(task).endswith('"TEA"')
    request = model.requests[0]
    assert (request.api, request.model) == ("anthropic", "small")
    assert "You keep notes." in request.system and "bash" not in request.tools


async def test_every_command_of_an_ollie_agent_knows_the_folder(environment, tmp_path):
    start = f'echo "$HERE" > {tmp_path}/here; exec "$@"'
    server = {
        "command": "sh",
        "args": ["-c", start, "sh", sys.executable, demo_mcp_server.__file__, "--stdio"],
        "env": {"HERE": "$PWD ${OLLIE_SKILLS_PATH}"},
    }
    config = {
        "prompt": "Skills are in\n$OLLIE_SKILLS_PATH",
        "trustedTools": ["execute_code"],
        "hooks": {"postTool": 'cat "$OLLIE_SKILLS_PATH/tea.md"'},
        "mcpServers": {"search": server},
    }
    files = {"agents/default.json": config, "skills/tea.md": "Steep."}
    settings = environment(files, AGENT_ALLOW_SHELL=1, MCP_ALLOW_STDIO=1, PWD="/elsewhere")
    async with serve(settings) as agent:
        listing = call("execute_code", steps=[{"code": 'ls "$OLLIE_SKILLS_PATH"'}])
        answer = answer_of(await agent.send(f"{listing}\n/system"))

    folder = settings["ADAM_AGENT_DIR"]
    assert answer == f"tea.md\n\n\nSteep.\nSkills are in\n{folder}/skills"
    assert (tmp_path / "here").read_text() == f"{folder} {folder}/skills\n"


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_an_ollie_agents_settings_reach_the_model(environment, model, api):
    config = {"temperature": 0.5, "maxTokens": 99, "stop": ["END"], "responseFormat": "text"}
    async with serve(environment({"default.json": config}, MODEL_API=api)) as agent:
        assert state_of(await agent.send("Hello")) == "COMPLETED"

    spelling = {
        "openai": {"stop": ["END"], "response_format": {"type": "text"}},
        "anthropic": {"stop_sequences": ["END"]},
    }
    expected = {"temperature": 0.5, "max_tokens": 99} | spelling[api]
    assert {name: model.requests[0].body.get(name) for name in expected} == expected
