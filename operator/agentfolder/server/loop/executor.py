"""The executor that the workers call: it carries out a run as one turn of the root agent."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.conversation import Message, Reply
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.history import shortened
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.errors import (
    EndedByHookError,
    InputRequiredError,
    TurnFailedError,
    TurnRejectedError,
)
from agentfolder.server.loop.held_history import HeldHistory
from agentfolder.server.loop.model_calls import LoopDependencies, ModelCalls, start_model_metrics
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.loop.opening import open_agent
from agentfolder.server.loop.scope import TurnScope
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.loop.turn import Turn
from agentfolder.server.models import (
    ModelClient,
    ModelError,
    ModelRequest,
    open_model,
    token_limits,
)
from agentfolder.server.runs.events import Ended, MessageReceived, ended
from agentfolder.server.runs.run import Executor, Outcome, Run, RunTooLargeError
from agentfolder.server.store.records import RunState
from agentfolder.server.telemetry import Telemetry

MODEL_ONLY_PROMPT = "Do what the message asks, and answer in the form that it asks for."


@asynccontextmanager
async def open_executor(
    definition: Definition,
    settings: ModelSettings,
    limits: LoopLimits,
    execution: ExecutionEnvironment,
    telemetry: Telemetry,
) -> AsyncIterator[Executor]:
    """Connect the agent and its subagents to their tools and model. Raises StartupError."""
    if limits.max_turns:
        overridden = definition.limits._replace(max_turns=limits.max_turns)
        definition = definition._replace(limits=overridden)
    async with aclosing(open_model_client(settings, execution)) as model, AsyncExitStack() as stack:
        root = await open_agent(stack, definition, settings, limits.tools, execution)
        await check_models(model, root, settings)
        models = {agent.model for agent in root.and_subagents()} | set(settings.aliases.values())
        start_model_metrics(telemetry, models)
        deps = LoopDependencies(model, execution, telemetry, settings, limits)
        yield partial(execute, deps, root)


def open_model_client(settings: ModelSettings, execution: ExecutionEnvironment) -> ModelClient:
    try:
        return open_model(settings.endpoint, execution, timeout_seconds=settings.timeout_seconds)
    except ModelError as problem:
        finding = error(ServerCode.SETTING_INVALID, "MODEL", None, str(problem))
        raise StartupError(ExitCode.CONFIGURATION, finding) from problem


async def execute(deps: LoopDependencies, agent: RunnableAgent, run: Run) -> Outcome:
    prompt, held = run.record.all(MessageReceived)[0], HeldHistory(await run.conversation())
    scope = TurnScope.of_root(agent, deps, run.record.row)
    calls = ModelCalls(run, deps)
    turn = Turn(scope, calls, held)
    try:
        if prompt.model_only:
            return await _ask_model_only(calls, agent, held.messages, prompt)
        answer = await turn.run(prompt.text, prompt.files)
    except InputRequiredError as waiting:
        if prompt.may_wait:
            return Outcome(waiting.request)
        run.add(waiting.request)
        return Outcome(Ended(state=RunState.CANCELED))
    except (TurnRejectedError, EndedByHookError) as refusal:
        return Outcome(ended(RunState.REJECTED, str(refusal)))
    except (TurnFailedError, RunTooLargeError) as failure:
        return Outcome(ended(RunState.FAILED, str(failure), failure.reason))
    kept = shortened(held.messages, _stored_tokens(deps, agent))
    change = run.conversation_change(kept, held.dropped + len(held.messages) - len(kept))
    return Outcome(Ended(state=RunState.COMPLETED, answer=answer), change, turn.limit_note)


async def _ask_model_only(
    calls: ModelCalls, agent: RunnableAgent, earlier: list[Message], prompt: MessageReceived
) -> Outcome:
    """One call to the model, for a front end's own request, such as that for a title."""
    messages = [*earlier, Message(role="user", text=prompt.text, files=prompt.files)]
    limits = agent.definition.limits
    request = ModelRequest(
        agent.model,
        MODEL_ONLY_PROMPT,
        messages,
        max_output_tokens=limits.max_output_tokens,
        output_limit_is_default=limits.output_limit_is_default,
    )
    ask = partial(calls.call_model, request, _may_retry, to_caller=True)
    reply = await calls.run.step("model", Reply, ask)
    return Outcome(Ended(state=RunState.COMPLETED, answer=reply.message.text))


async def _may_retry(_: ModelError) -> bool:
    return True


def _stored_tokens(deps: LoopDependencies, agent: RunnableAgent) -> int:
    """How many tokens of the conversation are stored.

    A history that awaits compaction is kept longer, yet bounded: a hook may always refuse.
    """
    limits = agent.definition.limits
    if limits.max_history_tokens is None:
        return deps.model.context_window(agent.model) or token_limits.LARGEST_WINDOW
    return limits.max_history_tokens * (4 if limits.long_history == "compact" else 1)
