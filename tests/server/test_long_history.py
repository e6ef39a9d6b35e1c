"""Histories that outgrow their limit are shortened or compacted."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agentfolder.folder.definition import HookEvent, RunLimits
from agentfolder.server.conversation import Message, Part, ProviderData, ToolCall
from agentfolder.server.history import CUT, REMOVED, SUMMARY_PROMPT, excess, fitted, shortened
from hack.scripted_model import Call, Hang, Status
from tests.support.server.agent_servers import answer_of, instructions, serve, status_of
from tests.support.server.stored_runs import sql

COMPACTING = RunLimits(max_history_tokens=50, long_history="compact")


def exchange(question, *results):
    messages = [Message(role="user", text=question)]
    for result in results:
        call = ToolCall(id="id", name="t", arguments="{}")
        messages += [
            Message(role="assistant", tool_calls=(call,)),
            Message(role="tool", text=result),
        ]
    return messages


def texts(messages):
    return [message.text for message in messages if message.text]


def test_old_results_go_first_and_only_as_needed():
    messages = exchange("q", "a" * 400, "b" * 400, "c" * 400)
    assert shortened(messages, None) == shortened(messages, 400) == messages
    assert texts(shortened(messages, 250)) == ["q", REMOVED, "b" * 400, "c" * 400]


def test_then_the_oldest_exchanges_and_last_the_newest_result():
    messages = exchange("x" * 400, "a") + exchange("y" * 100, "b") + exchange("q", "c" * 400)
    assert texts(shortened(messages, 150)) == ["y" * 100, "b", "q", "c" * 400]
    cut = shortened(messages, 50)
    assert texts(cut)[0] == "q"
    assert cut[-1].text.endswith(f"ccc{CUT}")
    assert not excess(cut, 50)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 900), min_size=1, max_size=3), min_size=1, max_size=4),
    st.integers(1, 600),
)
def test_a_shortened_history_is_still_a_conversation(sizes, limit):
    messages = [
        m for n, each in enumerate(sizes) for m in exchange(str(n), *("r" * s for s in each))
    ]
    kept = shortened(messages, limit)
    assert [m.role for m in kept] == [m.role for m in messages[-len(kept) :]]
    assert kept[0].role == "user"
    assert str(len(sizes) - 1) in texts(kept)
    assert excess(kept, limit) <= excess(messages, limit)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.tuples(*[st.integers(0, 3000)] * 3), max_size=6), st.integers(60, 900))
def test_any_turn_can_be_fitted_around_its_question(rounds, limit):
    messages = [*exchange("old", "result"), Message(role="user", text="question")]
    for thought, arguments, result in rounds:
        parts = (Part(kind="reasoning", reasoning="t" * thought),)
        call = ToolCall(id="id", name="t", arguments="a" * arguments)
        data = ProviderData(version=1, api="openai", parts=parts)
        messages += [
            Message(role="assistant", tool_calls=(call,), provider_data=data),
            Message(role="tool", text="r" * result),
        ]
    kept = fitted(messages, limit)
    assert len(str([m.model_dump(exclude_defaults=True) for m in kept])) < 4 * limit + 300 * len(
        kept
    )
    assert not excess(kept, limit)
    assert "question" in texts(kept)
    assert (kept[0].role, kept[-1].role) == ("user", messages[-1].role)
    assert sum(len(m.tool_calls) for m in kept) == sum(m.role == "tool" for m in kept)


async def converse(agent, *prompts):
    for prompt in prompts:
        task = await agent.send(prompt, contextId="c")
    return task


async def test_the_model_gets_a_shortened_history(environment, model):
    model.script = lambda _: "ok"
    folder = {"instructions.md": instructions("limits: {max_history_tokens: 50}")}
    async with serve(environment(folder)) as agent:
        await converse(agent, "a" * 120, "b" * 120, "c")
    assert texts(model.requests[-1].messages) == ["b" * 120, "ok", "c"]


async def test_compaction_puts_a_summary_and_the_hooks_output_first(environment, model):
    model.script = lambda request: "In short." if request.system == SUMMARY_PROMPT else "ok"
    hooks = {
        HookEvent.AGENT_SPAWN: ("echo spawned",),
        HookEvent.PRE_COMPACT: ("echo before $TRIGGER",),
        HookEvent.POST_COMPACT: ("echo after",),
    }
    async with serve(environment(AGENT_ALLOW_SHELL=1), limits=COMPACTING, hooks=hooks) as agent:
        task = await converse(agent, "a" * 170, "b" * 40)
        await converse(agent, "c")

    assert "a" * 170 in model.requests[1].prompt
    summary, *rest = texts(model.requests[-1].messages)
    assert summary.endswith("In short.")
    assert rest == ["before auto", "spawned", "after", "b" * 40, "ok", "c"]
    assert "In short." not in str(task)


async def test_a_window_too_small_for_the_summary_ends_no_conversation(environment, model):
    def small(request):
        if sum(len(turn.text) for turn in request.messages) > 4000:
            return Status(400, "This model's maximum context length is 1000 tokens.")
        return "In short." if request.system == SUMMARY_PROMPT else "word " * 100

    model.script = small
    limits = RunLimits(max_output_tokens=None, max_history_tokens=1500, long_history="compact")
    async with serve(environment(), limits=limits) as agent:
        for prompt in ["word " * 700, "word " * 700, "Go on.", "Go on."]:
            assert answer_of(await converse(agent, prompt))
    assert "In short." in model.requests[-1].messages[0].text


async def test_a_model_that_hangs_over_the_summary_is_not_asked_again(environment, model):
    model.script = lambda request: Hang() if request.system == SUMMARY_PROMPT else "ok"
    async with serve(environment(MODEL_TIMEOUT_SECS=3), limits=COMPACTING) as agent:
        task = await converse(agent, "a" * 170, "b" * 40)
    assert "did not finish" in status_of(task)
    assert model.requests[-1].system == SUMMARY_PROMPT


async def test_a_run_that_waited_after_compacting_keeps_what_was_said_meanwhile(environment, model):
    def script(request):
        if request.system == SUMMARY_PROMPT:
            return "with the PIN" if "PIN" in request.prompt else "nothing much"
        asks = request.prompt.startswith("Ask") and not request.results
        return Call("ask_user", {"question": "Sure?"}) if asks else "ok"

    model.script = script
    async with serve(environment(), limits=COMPACTING) as agent:
        waiting = await converse(agent, "a" * 170, "Ask" + "b" * 40)
        await converse(agent, "PIN" + "c" * 130)
        await agent.send("yes", taskId=waiting["id"])
        await converse(agent, "Next")
    assert "with the PIN" in model.requests[-1].messages[0].text


async def test_a_hook_can_cancel_compaction(environment, model):
    model.script = lambda _: "ok"
    hooks = {HookEvent.PRE_COMPACT: ("exit 2",)}
    async with serve(environment(AGENT_ALLOW_SHELL=1), limits=COMPACTING, hooks=hooks) as agent:
        await converse(agent, "a" * 170, "b" * 40)
    assert [request.prompt for request in model.requests] == ["a" * 170, "b" * 40]


async def test_a_format_without_a_limit_stores_no_more_than_the_window(environment, model):
    model.script = lambda _: "word " * 400
    variables = environment({"AGENTS.md": "Help."}, AGENT_NAME="help")
    async with serve(variables, model={"contextWindow": 2000}) as agent:
        assert answer_of(await converse(agent, *["Go on."] * 12))
    stored = await sql(variables["DATABASE_URL"], "SELECT message FROM agentfolder_messages")
    assert 4000 < sum(len(message) for (message,) in stored) < 9000
