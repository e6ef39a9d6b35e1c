"""What `agentfolder chat` shows of a run besides its answer."""

import re

import pytest

from hack.scripted_model import Call, Say, in_turn
from tests.support.cli.guarded_agent import ALICE


@pytest.mark.parametrize(
    ("steps", "flags", "shown"),
    [
        ("full", [], "USAGE"),
        ("names", ["--verbose"], r"(\[1.1\] ls\n)?\[1.1\] ls ok in \S+\nUSAGE"),
        ("full", ["--verbose"], r"(\[1.1\] ls \{\}\n)?\[1.1\] ls ok in \S+: .+\nUSAGE"),
        ("none", ["--verbose"], r"USAGE.* a2a\.steps .*\n"),
    ],
)
async def test_steps_and_usage_stay_out_of_the_answer(guarded, model, steps, flags, shown):
    model.script = in_turn(Say("Let me look.", [Call("ls")]), "It is empty.")
    async with guarded(steps=steps) as agent:
        result = await agent.command("chat", "Look", *flags, token=ALICE)
    assert result.stdout == "Let me look.\nIt is empty.\n"
    assert re.fullmatch(shown.replace("USAGE", r"30 tokens, \$0\.0040\n"), result.stderr)
