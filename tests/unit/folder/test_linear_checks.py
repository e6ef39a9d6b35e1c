"""The work on a folder grows with its size, also where its parts refer to each other."""

import pytest

from agentfolder.folder import messages
from agentfolder.folder.disk import load_directory
from tests.support.cli.command_line import write_folder
from tests.support.counting import growth
from tests.support.inputs.claude_code import plugin, project, subagent
from tests.support.inputs.eval_cases import case, server
from tests.support.inputs.folder_reports import adam, as_bytes, markdown, report_of

SKILL = markdown("description: D")


def servers(count):
    entry = {"type": "http", "url": "https://h/"}
    return {"mcp.json": {"mcpServers": {f"s{n}": entry for n in range(count)}}}


def graders(count, keys):
    entries = "".join(f"- {{name: g{n}, type: tool_used, {keys}}}\n" for n in range(count))
    return {"evals/a/case.yaml": f"execution: {{prompt: Hi}}\ngraders:\n{entries}"}


def graders_and_servers(count):
    return adam() | servers(count) | graders(count, "tool: mcp__other__find")


def cases_and_inserts(count):
    cases = {path: text for n in range(count) for path, text in case(f"c{n}").items()}
    mocks = {"evals/mocks/shop/a.md": "{{file:b}}" * 20 * count, "evals/mocks/shop/b": ""}
    return adam(**server()) | cases | mocks


def rules_and_subagents(count):
    files = {f".claude/agents/a{n}.md": subagent(name=f"a{n}") for n in range(count)}
    return project(files, permissions={"deny": [f"Agent(b{n})" for n in range(count)]})


def selected_skills(count):
    skills = {f"skills/a{n}.md": SKILL for n in range(count)}
    return adam(f"skills: {[f'b{n}' for n in range(count)]}") | skills


@pytest.fixture(autouse=True)
def few_hints(monkeypatch):
    """So that a small folder meets the bound on hints, as a large one does."""
    monkeypatch.setattr(messages, "_MAX_COMPARISONS", 100)


@pytest.mark.parametrize(
    "folder", [graders_and_servers, cases_and_inserts, rules_and_subagents, selected_skills]
)
def test_four_times_the_parts_take_four_times_the_work(folder):
    assert growth(lambda count: report_of(folder(count)), 30) < 4.5


def test_graders_are_searched_for_names_only_within_the_bound_on_hints(monkeypatch):
    searched = []
    monkeypatch.setattr(messages.Suggester, "misspelt", lambda _, word, __: searched.append(word))
    skills = {f"skills/a{n}.md": SKILL for n in range(50)}
    report_of(adam() | skills | graders(50, "tool: load_skill, input_match: tone"))
    assert searched == ["tone"] * 2


def test_a_directory_that_a_manifest_lists_many_times_is_searched_once(tmp_path):
    def work(count):
        files = plugin({f"c/a{n}.md": SKILL for n in range(count)}, commands=["./c"] * count)
        encoded = {path: as_bytes(content) for path, content in files.items()}
        load_directory(write_folder(tmp_path / str(count), encoded))

    assert growth(work, 15) < 4.5
