"""The model is told the right name when it mistypes one. A caller's words stay as they are."""

from tests.support.inputs.claude_code import subagent
from tests.support.server.agent_servers import answer_of
from tests.support.server.projects import markdown, plugin, result_of

FILES = {
    "skills/brew/SKILL.md": markdown("Brew."),
    "skills/clean/SKILL.md": markdown("Clean.", disable_model_invocation=True),
    "skills/grind/SKILL.md": markdown("Grind.", user_invocable=False),
    "agents/taster.md": subagent(name="taster"),
}


async def test_a_message_that_starts_no_command_reaches_the_model_whole(start, model):
    model.script = lambda request: request.prompt
    async with start(plugin(FILES)) as agent:
        for text in ("/berw tea", "/crew is full", "/brew/a", "/etc is full", "/grind"):
            assert answer_of(await agent.send(text)) == text


async def test_the_model_is_told_of_what_it_may_use(start):
    async with start(plugin(FILES)) as agent:
        assert 'did you mean "shop:brew"?' in await result_of(agent, "Skill", skill="shop:berw")
        answer = await result_of(agent, "Skill", skill="claen")
        assert answer.endswith('there is: "shop:brew", "shop:grind".')
        answer = await result_of(agent, "Agent", subagent_type="tastr", prompt="Taste.")
        assert 'did you mean "taster"?' in answer
        assert 'did you mean "Skill"?' in await result_of(agent, "skill", skill="brew")


async def test_load_skill_offers_the_right_name(start):
    files = {
        "instructions.md": markdown("Help.", name="desk", description="Helps."),
        "skills/brew/SKILL.md": markdown("Brew.", name="brew", description="Brews."),
    }
    async with start(files) as agent:
        answer = await result_of(agent, "load_skill", name="berw")
    assert answer.endswith('did you mean "brew"?')
