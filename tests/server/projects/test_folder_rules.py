"""A folder's `deny` and `ask` rules hold for every tool, however a call names its path."""

import pytest

from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import answer_of, state_of
from tests.support.server.guarded_agents import approval_of, decide
from tests.support.server.projects import call, markdown, project, result_of, via

RECIPE = "two spoons of smoke"


def guarded(**rules):
    files = {
        "secrets/recipe.txt": RECIPE,
        "docs/menu.md": "Tea with spoons",
        ".claude/agents/clerk.md": markdown("You count.", name="clerk"),
        ".claude/commands/show.md": markdown("!`cat docs/$0`"),
    }
    return project(files, permissions=rules)


@pytest.fixture
def linked(folder, workspace):
    """The recipe is also in the workspace, and links in both places lead to it."""
    (workspace / "secrets").mkdir()
    (workspace / "secrets/draft.txt").write_text(RECIPE)
    (workspace / "drafts").symlink_to("secrets")
    (folder / "public.txt").symlink_to("secrets/recipe.txt")


def ways_to_the_recipe(folder, workspace):
    paths = (
        "secrets/recipe.txt",
        "./docs/../secrets//recipe.txt",
        f"{folder}/secrets/recipe.txt",
        f"/{workspace}/secrets/draft.txt",
        "../agent/secrets/recipe.txt",
        "${CLAUDE_PROJECT_DIR}/secrets/recipe.txt",
        "drafts/draft.txt",
        "public.txt",
    )
    for path in paths:
        yield call("Read", file_path=path)
        yield call("Grep", pattern="spoons", path=path, output_mode="content")
        yield call("Edit", file_path=path, old_string="smoke", new_string="salt")
        yield call("Bash", command=f"cat {path}")
    commands = (
        "cd secrets && cat draft.txt",
        "echo $(head -1 < secrets/draft.txt)",
        "cat sec*/dr'aft'.txt",
        'D=secrets; sh -c "cat $D/draft.txt"',
        "cat 2>/dev/null secrets/draft.txt",
        "cat {docs,secrets}/draft.txt",
        "grep -r spoons",
        "tar c . | cat",
        "(cd docs); cd secrets; cat draft.txt",
        "for f in drafts/*; do cat $f; done",
        "python3 -c \"print(open('secrets/draft.txt').read())\"",
    )
    yield from (call("Bash", command=command) for command in commands)
    yield call("Glob", pattern="secrets/*")
    yield via("clerk", via("general-purpose", call("Read", file_path="secrets/recipe.txt")))
    yield call("Skill", skill="show", args="../secrets/draft.txt")


@pytest.mark.parametrize("rule", ["Read(./secrets/**)", "Read(/secrets)", "Read(secrets/)"])
async def test_a_denied_path_is_out_of_every_tools_reach(start, linked, folder, workspace, rule):
    async with start(guarded(deny=[rule]), shell=True) as agent:
        for line in ways_to_the_recipe(folder, workspace):
            assert "a rule of this agent denies reading" in answer_of(await agent.send(line)), line
        assert "refused" in await result_of(agent, "Write", file_path="secrets/new", content="")
        assert "Tea" in await result_of(agent, "Bash", command="grep -r spoons docs")
    assert not (workspace / "secrets/recipe.txt").exists()


async def test_a_guarded_path_asks_in_every_tool(start, linked, folder, workspace):
    async with start(guarded(ask=["Read(./secrets/**)"]), shell=True) as agent:
        for line in ways_to_the_recipe(folder, workspace):
            assert state_of(await agent.send(line)) == "INPUT_REQUIRED", line
        task = await agent.send(call("Grep", pattern="two", path="secrets", output_mode="content"))
        assert approval_of(task)["tool"] == "Grep"
        assert answer_of(await decide(agent, task)).count(RECIPE) == 2
        task = await agent.send(via("clerk", call("Read", file_path="public.txt")))
        assert "a person refused" in answer_of(await decide(agent, task, approved=False))


@pytest.mark.parametrize("kind", ["deny", "ask"])
async def test_a_wider_search_leaves_the_path_out(start, linked, kind):
    async with start(guarded(**{kind: ["Read(./secrets/**)"]})) as agent:
        found = await result_of(agent, "Grep", pattern="spoons")
        listed = await result_of(agent, "Glob", pattern="**/*.txt")
    assert found == "docs/menu.md\n[Rules keep 3 file(s) out of searches.]"
    assert listed.startswith("No file matches.")


async def test_ordinary_calls_near_a_denied_path_run(start, workspace):
    files = guarded(deny=["Read(./secrets/**)"]) | {"secrets/a.json": "{}", "docs/a.json": "{}"}
    commands = (
        "grep -rn secrets docs --exclude-dir=secrets",
        "grep -r spoons .",
        "echo .env secrets >> .gitignore",
        "echo A= > .env.example; cat .env.example docs/a.json",
        f"ls {'*/' * 990}",
    )
    (workspace / ".env.sample").touch()
    async with start(files, shell=True) as agent:
        for command in commands:
            result = await result_of(agent, "Bash", command=command)
            assert "refused" not in result and RECIPE not in result, command


async def test_a_rule_for_a_subagent_holds_for_a_forked_skill(start, model):
    files = guarded(deny=["Agent(clerk)"])
    files[".claude/commands/count.md"] = markdown("Count.", context="fork", agent="clerk")
    files[".claude/agents/reader.md"] = markdown("You read.", name="reader", tools="Read, Skill")
    skill = call("Skill", skill="count")
    async with start(files) as agent:
        assert "denies Agent(clerk)" in answer_of(await agent.send(skill))
        assert "may start none" in answer_of(await agent.send(via("reader", skill)))
    assert not any(request.system.startswith("You count.") for request in model.requests)


async def test_removing_a_directory_above_a_denied_path_is_refused(start, workspace):
    files = guarded(deny=["Edit(data/locked/**)"]) | {"data/locked/a": "1"}
    async with start(files, shell=True) as agent:
        for command in ("rm -rf data", "mv data old", "cp -t data/locked CLAUDE.md"):
            assert "denies changing" in await result_of(agent, "Bash", command=command)
    assert [path.name for path in (workspace / "data/locked").iterdir()] == ["a"]


async def test_a_link_that_packing_made_a_copy_is_denied_too(start):
    async with start(guarded(deny=["Read(./secrets/**)"]) | {"public.txt": RECIPE}) as agent:
        assert "refused" in await result_of(agent, "Read", file_path="public.txt")


async def test_a_directory_above_the_project_matches_no_rule(start, tmp_path):
    async with start(guarded(deny=[f"Read({tmp_path.name})", "Read(agent)"])) as agent:
        assert "Tea" in await result_of(agent, "Read", file_path="docs/menu.md")


async def test_an_edit_rule_stops_changes_and_not_reading(start, workspace):
    commands = ("echo x >> docs/a", "cp CLAUDE.md docs", "sed -i s/a/b/ docs/menu.md", "rm -r docs")
    lines = [
        call("Write", file_path="x/../docs/a", content=""),
        call("Edit", file_path="docs/menu.md", old_string="Tea", new_string=""),
        *(call("Bash", command=command) for command in commands),
    ]
    async with start(guarded(deny=["Edit(docs/**)"]), shell=True) as agent:
        for line in lines:
            assert "denies changing" in answer_of(await agent.send(line)), line
        assert "Tea" in await result_of(agent, "Bash", command="cp docs/menu.md a && cat a")


async def test_env_files_are_unreadable_without_any_rule(start, folder, workspace):
    for directory in (folder, workspace):
        (directory / ".env.local").write_text(f"KEY={RECIPE}")
    (workspace / "link").symlink_to(".env.local")
    (workspace.parent / ".env").touch()
    async with start(guarded(allow=["Read(.env.local)"]), shell=True) as agent:
        for path in (".env.local", f"{folder}/.env.local", "link"):
            assert "refused" in await result_of(agent, "Read", file_path=path)
            assert "refused" in await result_of(agent, "Bash", command=f"cat {path}")
        for command in ("cat .{env.local,x}", "grep -r KEY .", "cat ../.env", "cat ~/.env"):
            assert "refused" in await result_of(agent, "Bash", command=command)
        unclear = "cat <<END; cat .env.local\nEND"
        assert state_of(await agent.send(call("Bash", command=unclear))) == "INPUT_REQUIRED"
        assert "KEY" not in await result_of(agent, "Grep", pattern="KEY", output_mode="content")


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("touch a", False),
        ("touch", False),
        ("true && /usr/bin/touch a", False),
        ("echo | X=1 timeout -s 9 5 touch a", False),
        ("echo `to'uch' a`", False),
        ("bash -c 'true; touch a'", False),
        ("if true\nthen touch a\nfi", False),
        ("true | touch 2>&1 a", False),
        ("bash -euo pipefail -c 'touch a'", False),
        ("bash <<END\ntouch a\nEND", False),
        ("find . -name CLAUDE.md -exec touch a \\;", False),
        ("sudo -u root env A=1 touch a", False),
        ("command -v touch", True),
        ("ls | xargs grep -l touch", True),
        ("echo 'x; touch a'", True),
        ("touchy a; true", True),
    ],
)
async def test_a_command_rule_holds_for_each_part_of_a_line(start, workspace, command, runs):
    async with start(guarded(deny=["Bash(touch:*)"], allow=["Bash"]), shell=True) as agent:
        assert ("refused" not in await result_of(agent, "Bash", command=command)) == runs
    assert not (workspace / "a").exists()


async def test_a_line_that_cannot_be_read_asks(start):
    async with start(guarded(deny=["Bash(touch:*)"]), shell=True) as agent:
        assert (
            approval_of(await agent.send(call("Bash", command="echo $(( ; fi")))["tool"] == "Bash"
        )


async def test_padding_turns_no_refusal_into_an_approval(start, linked):
    commands = (
        "touch a; " + "a|" * 2001 + "a",
        f"sh -c 'touch a; {')' * 4000}'",
        f"cat {'{a,b}' * 6}{'/a' * 2000} secrets/draft.txt",
        "cd .; " * 300 + "cd secrets; cat draft.txt",
        f"cat {{secrets/draft.txt,{'{a}' * 300}}}",
    )
    async with start(guarded(deny=["Bash(touch:*)", "Read(secrets)"]), shell=True) as agent:
        for command in commands:
            assert "was refused" in await result_of(agent, "Bash", command=command), command[:20]


async def test_rules_name_tools_skills_and_subagents(start, model):
    rules = ["Write", "Skill(show)", "Agent(clerk)", "mcp__ledger"]
    lines = [
        call("Write", file_path="a", content=""),
        call("Skill", skill="/SHOW"),
        call("Task", subagent_type=" clerk", prompt="Go."),
        via("Explore", call("mcp__ledger__note", text="a")),
    ]
    async with recording_server() as recorder:
        files = guarded(deny=rules) | {".mcp.json": recorder.mcp_json}
        async with start(files) as agent:
            assert answer_of(await agent.send("\n".join(lines))).count("was refused") == 4
    assert {"Write", "mcp__ledger__note"}.isdisjoint(model.requests[0].tools)
    assert "clerk" not in model.requests[0].system and recorder.notes == []


async def test_an_mcp_tool_is_not_given_a_denied_path(start):
    async with recording_server() as recorder:
        files = guarded(deny=["Read(secrets/**)"]) | {".mcp.json": recorder.mcp_json}
        async with start(files) as agent:
            for text in ("secrets/recipe.txt", "docs/menu.md"):
                await result_of(agent, "mcp__ledger__note", text=text)
    assert recorder.notes == ["docs/menu.md"]


async def test_the_specs_rules_hold_too_and_allow_lifts_nothing(start):
    values = {"tools": {"deny": ["Bash"], "ask": ["Write"]}}
    async with start(guarded(allow=["Bash", "Write"]), shell=True, values=values) as agent:
        assert "tools.deny" in answer_of(await agent.send(via("clerk", call("Bash", command="id"))))
        assert "has no Bash" in await result_of(agent, "Skill", skill="show", args="menu.md")
        task = await agent.send(via("clerk", call("Write", file_path="a", content="")))
        assert approval_of(task)["tool"] == "Write"
