"""The executor that the workers call: it carries out a run as one turn of the root agent."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from agentfolder.api.guards import ToolsSpec
from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.history import shortened
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.errors import InputRequiredError, TurnFailedError, TurnRejectedError
from agentfolder.server.loop.hooks import Hooks
from agentfolder.server.loop.model_calls import LoopDependencies, ModelCalls
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.loop.turn import Turn
from agentfolder.server.models import ModelClient, ModelError, open_model, token_limits
from agentfolder.server.runs.events import Ended, MessageReceived, ended
from agentfolder.server.runs.run import Executor, Outcome, Run
from agentfolder.server.store.records import RunState
from agentfolder.server.telemetry import Telemetry
from agentfolder.server.tools import open_toolbox

log = logging.getLogger(__name__)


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
    async with aclosing(_open_model(settings, execution)) as model, AsyncExitStack() as stack:
        root = await _open_agent(stack, definition, settings, settings.name, execution)
        root = _with_rules(root, limits.tools)
        _warn_of_unmatched(root, limits.tools)
        await check_models(model, root, settings)
        deps = LoopDependencies(model, execution, telemetry, settings.prices, limits)
        yield partial(_execute, deps, root)


def _open_model(settings: ModelSettings, execution: ExecutionEnvironment) -> ModelClient:
    try:
        return open_model(settings.endpoint, execution, timeout_seconds=settings.timeout_seconds)
    except ModelError as problem:
        finding = error(ServerCode.SETTING_INVALID, "MODEL", None, str(problem))
        raise StartupError(ExitCode.CONFIGURATION, finding) from problem


async def _open_agent(
    stack: AsyncExitStack,
    definition: Definition,
    settings: ModelSettings,
    parent_model: str,
    execution: ExecutionEnvironment,
) -> RunnableAgent:
    model = settings.name_for(definition, parent_model)
    toolbox = await stack.enter_async_context(open_toolbox(definition, execution))
    subagents = {
        child.name: await _open_agent(stack, child, settings, model, execution)
        for child in definition.subagents
    }
    generation = settings.generation_for(definition)
    return RunnableAgent(
        definition, model, generation, toolbox, Hooks(definition, execution), subagents
    )


def _with_rules(agent: RunnableAgent, rules: ToolsSpec) -> RunnableAgent:
    subagents = {name: _with_rules(child, rules) for name, child in agent.subagents.items()}
    return agent._replace(
        subagents=subagents, denied=agent.matching(rules.deny), guarded=agent.matching(rules.ask)
    )


def _warn_of_unmatched(root: RunnableAgent, rules: ToolsSpec) -> None:
    """A pattern with a slip in it would leave its tool unguarded, and nobody would know."""
    for field, patterns in (("tools.ask", rules.ask), ("tools.deny", rules.deny)):
        for pattern in patterns:
            if not any(agent.matching([pattern]) for agent in root.and_subagents()):
                log.warning("pattern matches no tool", extra={"field": field, "pattern": pattern})


async def _execute(deps: LoopDependencies, agent: RunnableAgent, run: Run) -> Outcome:
    prompt, conversation = run.record.all(MessageReceived)[0], await run.conversation()
    turn = Turn(agent, ModelCalls(run, deps), conversation.messages)
    try:
        answer = await turn.run(prompt.text)
    except InputRequiredError as waiting:
        if prompt.may_wait:
            return Outcome(waiting.request)
        run.add(waiting.request)
        return Outcome(Ended(state=RunState.CANCELED))
    except TurnRejectedError as refusal:
        return Outcome(ended(RunState.REJECTED, str(refusal)))
    except TurnFailedError as failure:
        return Outcome(ended(RunState.FAILED, str(failure), failure.reason))
    kept = shortened(turn.messages, _stored_tokens(deps, agent))
    change = conversation.change_to(turn.messages, kept)
    return Outcome(Ended(state=RunState.COMPLETED, answer=answer), change)


def _stored_tokens(deps: LoopDependencies, agent: RunnableAgent) -> int:
    """How many tokens of the conversation are stored.

    A history that awaits compaction is kept longer, yet bounded: a hook may always refuse.
    """
    limits = agent.definition.limits
    if limits.max_history_tokens is None:
        return deps.model.context_window(agent.model) or token_limits.LARGEST_WINDOW
    return limits.max_history_tokens * (4 if limits.long_history == "compact" else 1)
