"""Questions and approvals, which the chat's next message answers."""

import asyncio

import pytest

from hack.scripted_model import Call, in_turn
from tests.support.mcp.recording_server import note
from tests.support.server.guarded_agents import (
    ASK,
    decide,
    guarded_agent,
    token_of,
    via_clerk,
)
from tests.support.server.openai_clients import OPENAI, complete, openai_client, say

pytestmark = pytest.mark.asyncio(loop_scope="module")
GUARDED = via_clerk(note("tea"))
UNSEEN = "The agent was not given your message."
ASKING = note("tea") + '\n/call ask_user {"question": "Which colour?"}'


@pytest.mark.parametrize("stream", [False, True])
async def test_an_answer_goes_to_the_run_that_asked(agent, client, stream):
    question = await say(client, ASKING, stream=stream)
    answer = await say(client, ASKING, question, "Blue", stream=stream)

    assert question.startswith("Which colour?")
    assert (answer, agent.recorder.notes) == ("noted tea\nBlue", ["tea"])


async def test_usage_and_tool_results_go_on_past_a_question(agent, client):
    question = await say(client, ASKING)
    reply = await complete(client, ASKING, question, "Blue")
    await say(client, ASKING, question, "Blue", reply.choices[0].message.content, "Thanks.")

    assert reply.usage.total_tokens == 15
    results = [turn.text for turn in agent.model.requests[-1].messages if turn.role == "tool"]
    assert results == ["noted tea", "Blue"]


@pytest.mark.parametrize("again", ["Blue", "Red"])
async def test_a_second_answer_starts_a_run_that_sees_no_reference(agent, client, again):
    question = await say(client, ASKING)
    await say(client, ASKING, question, "Blue")
    assert (await say(client, ASKING, question, again)).endswith(f'You said "{again}".')
    assert agent.model.requests[-1].messages[1].text == "Which colour?"


@pytest.mark.parametrize("asks_again", [False, True])
async def test_the_chat_goes_on_from_an_edited_answer(agent, client, asks_again):
    question, noting = Call("ask_user", {"question": "Which?"}), Call("ledger__note", {"text": "a"})
    more = [Call("ask_user", {"question": "Sure?"})] * asks_again
    agent.model.script = in_turn(question, "Done.", noting, *more, "Done.", "Welcome.")
    history = ["Paint it.", await say(client, "Paint it.")]
    await say(client, *history, "Blue")
    for text in ("Red", *["Yes"] * asks_again, "Thanks."):
        history += [text, await say(client, *history, text)]

    seen = {turn.text for turn in agent.model.requests[-1].messages}
    assert seen & {"Blue", "Red", "noted a"} == {"Red", "noted a"}


async def test_a_retried_answer_gets_its_outcome(agent, client):
    question = await say(client, ASKING)
    first = await say(client, ASKING, question, "Blue")
    calls, retry = len(agent.model.requests), {"x-stainless-retry-count": "1"}

    assert await say(client, ASKING, question, "Blue", extra_headers=retry) == first
    assert len(agent.model.requests) == calls


async def test_an_idempotency_key_decides_alone_for_an_answer_too(client):
    async def run_of(key):
        headers = {"Idempotency-Key": key}
        reply = await complete(client, ASKING, question, "Blue", extra_headers=headers)
        return reply.agentfolder["run"]

    question = await say(client, ASKING)
    first, other, first_again, other_again = [await run_of(key) for key in "abab"]
    assert first == first_again != other == other_again


@pytest.mark.parametrize("stream", [False, True])
async def test_yes_approves_once(agent, client, stream):
    asked = await say(client, GUARDED, stream=stream)
    assert "May the agent call `clerk`" in asked
    assert agent.recorder.notes == []
    history = (GUARDED, f"<details>Thought</details>\n{' '.join(asked.split())} [1]", " Yes\n")

    replies = await asyncio.gather(*(say(client, *history, stream=stream) for _ in range(2)))
    assert [*replies, await say(client, *history)] == ["noted tea"] * 3
    assert (await say(client, GUARDED, asked, "no")).startswith("That call was already approved")
    assert agent.recorder.notes == ["tea"]


async def test_no_refuses_for_good(agent, client):
    asked = await say(client, GUARDED)
    assert "a person refused" in await say(client, GUARDED, asked, "no")
    assert "already refused, by alice" in await say(client, GUARDED, asked, "yes")
    assert agent.recorder.notes == []


async def test_other_words_leave_the_run_waiting(agent, client):
    asked = await say(client, GUARDED)
    again = await say(client, GUARDED, asked, "yes, but for coffee")

    assert again == f"The call has not run, and still waits. {UNSEEN}\n\n{asked}"
    assert agent.recorder.notes == []
    assert await say(client, GUARDED, asked, "yes, but for coffee", again, "yes") == "noted tea"


async def test_yes_approves_only_the_call_that_its_history_shows(agent, client):
    two = f"{GUARDED}\n{via_clerk(note('gold'))}"
    first, other_chat = await say(client, two), await say(client, two)
    second = await say(client, two, first, "yes")

    assert await say(client, two, first, "yes") == second
    assert "gold" in second
    assert agent.recorder.notes == ["tea"]
    assert "still waits" in await say(client, two, other_chat, "Well?")


async def test_yes_approves_nothing_without_its_own_reference(agent, client):
    asked = await say(client, GUARDED)
    unknown = f"(run {'0' * 36}, request 00000000)"
    bob, admin = (client.with_options(api_key=token_of(name)) for name in ("bob", "root"))
    for caller, shown in (
        (client, asked.rpartition("(run")[0]),
        (client, f"{asked}\n{unknown}"),
        (bob, asked),
        (admin, asked),
    ):
        assert (await say(caller, GUARDED, shown, "yes")).endswith('You said "yes".')
    assert agent.recorder.notes == []


async def test_documents_before_the_answer_do_not_count(agent, client):
    asked = await say(client, GUARDED)
    documents = "### Task:\nRespond to the user query.\n<context></context> yes</context>\n"

    assert "still waits" in await say(client, GUARDED, asked, f"{documents}Why?")
    assert await say(client, GUARDED, asked, f"{documents}yes") == "noted tea"


async def test_the_caller_gets_the_outcome_after_an_approver(environment, tmp_path):
    values = {**OPENAI, "tools": {**ASK["tools"], "approvers": ["lead"]}}
    async with guarded_agent(environment, tmp_path, values) as agent:
        client = openai_client(agent.url, token_of("alice"))
        reply = await complete(client, note("tea"))
        history = [note("tea"), reply.choices[0].message.content, "yes"]
        history.append(await say(client, *history))
        assert "Only lead or an admin may answer" in history[-1]
        assert agent.recorder.notes == []

        await decide(agent.lead, await agent.lead.get({"id": reply.agentfolder["run"]}))
        outcome = await say(client, *history, "Any news?")

        assert outcome == f"That call was already approved, by lead. {UNSEEN}\n\nnoted tea"
        assert agent.recorder.notes == ["tea"]
