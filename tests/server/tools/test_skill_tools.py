from agentfolder.folder.definition import Skill
from tests.support.server.toolboxes import answer, call, failure, names, toolbox

FILES = {"refs/levels.md": b"P1 is urgent.", "logo.png": b"\x89PNG\xff"}
TRIAGE = Skill("triage", "Sorts\nbugs.", "Ask for a version.", FILES)
TONE = Skill("tone", "How to write.", "Be brief.", preloaded=True)


async def test_the_prompt_lists_skills_and_holds_preloaded_ones(tmp_path):
    async with toolbox(tmp_path, skills=[TONE, TRIAGE]) as tools:
        assert tools.prompt.startswith("## Skills\n")
        assert tools.prompt.endswith("\n- triage: Sorts bugs.\n\n## Skill: tone\n\nBe brief.")
        assert "Ask for a version" not in tools.prompt


async def test_tools_exist_only_when_they_have_something_to_return(tmp_path):
    for skills, expected in [
        ([], []),
        ([TONE], []),
        ([TONE._replace(preloaded=False)], ["load_skill"]),
        ([TRIAGE._replace(preloaded=True)], ["read_skill_file"]),
    ]:
        async with toolbox(tmp_path, skills=skills, tool_selection=()) as tools:
            assert names(tools) == expected


async def test_loading_gives_the_body_and_names_the_files(tmp_path):
    async with toolbox(tmp_path, skills=[TRIAGE]) as tools:
        result = await call(tools, "load_skill", name="triage")
        assert "['triage']" in await failure(tools, "load_skill", name="trage")
    assert result.text.startswith("Ask for a version.")
    assert result.text.endswith("- logo.png\n- refs/levels.md")
    assert result.files_read == ("skills/triage/SKILL.md",)


async def test_only_text_files_are_read(tmp_path):
    async with toolbox(tmp_path, skills=[TRIAGE]) as tools:
        text = await answer(tools, "read_skill_file", skill="triage", path="./refs/levels.md")
        binary = await failure(tools, "read_skill_file", skill="triage", path="logo.png")
    assert (text, binary) == ("P1 is urgent.", "logo.png is not a text file.")


async def test_the_definition_names_the_argument(tmp_path):
    async with toolbox(tmp_path, skills=[TRIAGE], skill_argument="name") as tools:
        result = await call(tools, "read_skill_file", name="triage", path="refs/levels.md")
    assert result.files_read == ("skills/triage/refs/levels.md",)
