"""A turn holds a bounded history in memory, whatever its folder and its model allow."""

import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentfolder.folder.definition import RunLimits
from agentfolder.server.conversation import Message, ToolCall
from agentfolder.server.history import CHARACTERS_PER_TOKEN, CUT, REMOVED
from agentfolder.server.loop import held_history
from agentfolder.server.loop.held_history import HeldHistory
from agentfolder.server.models.token_limits import LARGEST_WINDOW
from agentfolder.server.runs.events import Ended
from agentfolder.server.runs.run import Outcome
from agentfolder.server.store.records import RunState
from hack.scripted_model import Call, Say, in_turn
from tests.support.server.agent_servers import answer_of, instructions, serve
from tests.support.server.stored_runs import sql

LIMIT = 40_000
UNLIMITED = RunLimits(max_history_tokens=None)
READ = ("load_skill", {"name": "doc"})
FOLDER = {
    "instructions.md": instructions(),
    "skills/doc/SKILL.md": "---\nname: doc\ndescription: Docs.\n---\n" + "漢" * 9000,
}


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(held_history, "MAX_CHARACTERS", LIMIT)
    monkeypatch.setattr(held_history, "MIN_SUBAGENT_CHARACTERS", LIMIT // 4)


def characters(messages):
    return sum(len(message.text) for message in messages)


def filled(held, exchanges):
    """Yields after each message. An exchange has rounds, each with its arguments and results."""
    for number, rounds in enumerate(exchanges):
        held.append(Message(role="user", text=f"question {number}"))
        for arguments, results in rounds:
            call = ToolCall(id="id", name="t", arguments="a" * (arguments // len(results)))
            held.append(Message(role="assistant", tool_calls=(call,) * len(results)))
            for size in results:
                held.append(Message(role="tool", text="🚀" * size))
                yield


ROUND = st.tuples(st.integers(0, 20_000), st.lists(st.integers(0, 60_000), min_size=1, max_size=5))


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.lists(ROUND, min_size=1, max_size=5), min_size=1, max_size=4))
def test_a_history_stays_a_conversation_within_its_limit(exchanges):
    held = HeldHistory()
    for _ in filled(held, exchanges):
        assert characters(held.messages) < held.size == HeldHistory(held.messages).size
        assert held.size < LIMIT + 300
    assert held.messages[0].role == "user"
    assert f"question {len(exchanges) - 1}" in [message.text for message in held.messages]
    calls = sum(len(message.tool_calls) for message in held.messages)
    assert calls == sum(message.role == "tool" for message in held.messages)


@pytest.mark.parametrize("letter", ["a", "漢"])
def test_a_history_over_the_limit_still_fills_the_largest_window(monkeypatch, letter):
    monkeypatch.undo()
    exchange = [Message(role="user", text="Go on."), Message(role="assistant", text=letter * 2000)]
    held = HeldHistory(exchange * 3000)
    held.append(exchange[0])
    assert held.dropped
    assert characters(held.messages) > LARGEST_WINDOW * CHARACTERS_PER_TOKEN


def test_messages_without_text_count_too():
    held = HeldHistory()
    for _ in range(1000):
        held.append(Message(role="user"))
    assert len(held.messages) <= 1 + LIMIT // held_history.MIN_PART_CHARACTERS
    assert held.dropped + len(held.messages) == 1000


def test_a_long_prompt_leaves_room_for_results():
    held = HeldHistory()
    held.append(Message(role="user", text="q" * 2 * LIMIT))
    held.append(Message(role="assistant"))
    held.append(Message(role="tool", text="r" * (LIMIT // 2)))
    assert characters(held.messages) == 2.5 * LIMIT


def test_subagents_share_the_limit_of_their_callers():
    held = None
    for _ in range(3):
        held = HeldHistory(caller=held)
        list(filled(held, [[(0, [6000])] * 10]))
    assert LIMIT < held.size < 1.5 * LIMIT


async def test_old_results_are_removed_and_the_calls_of_one_response_share_the_room(
    environment, model
):
    many = Say(calls=[Call(*READ) for _ in range(10)])
    model.script = in_turn(*(Call(*READ) for _ in range(6)), many, "Done.")
    async with serve(environment(FOLDER), limits=UNLIMITED) as agent:
        assert answer_of(await agent.send("Go")) == "Done."

    assert max(characters(request.messages) for request in model.requests) < LIMIT
    assert model.requests[-2].results[0] == REMOVED
    last_round = model.requests[-1].results[-10:]
    assert all(result.startswith("漢" * 1500) for result in last_round)
    assert last_round[0].endswith(CUT)


async def test_a_replay_shortens_alike_and_repeats_no_call(environment, model):
    reads = [Call(*READ), Say(calls=[Call(*READ) for _ in range(6)]), Call(*READ)]
    model.script = in_turn(*reads, Call("ask_user", {"question": "Sure?"}), "Done.")
    variables = environment(FOLDER)
    async with serve(variables, limits=UNLIMITED) as agent:
        task = await agent.send("yes", taskId=(await agent.send("Go"))["id"])

    *_, before, after = model.requests
    assert (answer_of(task), len(model.requests)) == ("Done.", 5)
    assert REMOVED in before.results and after.results == [*before.results, "yes"]
    starts = "SELECT 1 FROM agentfolder_events WHERE kind = 'tool_started'"
    assert len(await sql(variables["DATABASE_URL"], starts)) == 9


async def test_a_run_keeps_no_stored_message_for_itself(environment):
    left = []

    async def read_and_write(run):
        left.append([each() for each in list(map(weakref.ref, await run.conversation()))])
        change = run.conversation_change([Message(role="user", text="Hello")], dropped=0)
        return Outcome(Ended(state=RunState.COMPLETED), change)

    async with serve(environment(), executor=read_and_write) as agent:
        for _ in range(2):
            await agent.send("Hello", contextId="c")
    assert left == [[], [None]]


async def test_a_conversation_at_the_limit_goes_on_and_keeps_its_stored_rows(environment, model):
    model.script = lambda request: request.prompt * 4000
    variables, rows = environment(), "SELECT position, message FROM agentfolder_messages ORDER BY 1"
    async with serve(variables, limits=UNLIMITED) as agent:
        for letter in "abcdefghijkl":
            await agent.send(letter, contextId="c")
    stored = dict(await sql(variables["DATABASE_URL"], rows))
    assert sum(map(len, stored.values())) < LIMIT
    assert list(stored) == list(range(min(stored), 24))
    assert '"text":"k"' in stored[20]
