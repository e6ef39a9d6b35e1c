"""The executor that the workers call: it runs an A2A task as one turn of the root agent."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from a2a.types import Role, TaskState

from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import error
from agentfolder.server.a2a_messages import answer_artifact, text_of
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.history import shortened
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.calls import LoopDependencies, MeteredCalls
from agentfolder.server.loop.errors import InputRequiredError, TurnFailedError, TurnRejectedError
from agentfolder.server.loop.hooks import Hooks
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.loop.turn import Turn
from agentfolder.server.models import ModelClient, ModelError, open_model, token_limits
from agentfolder.server.runs.run import Executor, Outcome, Run
from agentfolder.server.telemetry import Telemetry
from agentfolder.server.tools import open_toolbox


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
        await check_models(model, root, settings)
        deps = LoopDependencies(model, execution, telemetry, settings.prices, limits.budget)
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


async def _execute(deps: LoopDependencies, agent: RunnableAgent, run: Run) -> Outcome:
    prompt, *answers = (text_of(m) for m in run.task.history if m.role == Role.ROLE_USER)
    turn = Turn(agent, MeteredCalls(run, deps), run.conversation(), answers=iter(answers))
    try:
        answer = await turn.run(prompt)
    except InputRequiredError as question:
        return Outcome(TaskState.TASK_STATE_INPUT_REQUIRED, str(question))
    except TurnRejectedError as refusal:
        return Outcome(TaskState.TASK_STATE_REJECTED, str(refusal))
    except TurnFailedError as failure:
        return Outcome(TaskState.TASK_STATE_FAILED, str(failure), error=failure.reason)
    run.task.artifacts.append(answer_artifact(answer))
    conversation = shortened(turn.messages, _stored_tokens(deps, agent))
    return Outcome(TaskState.TASK_STATE_COMPLETED, conversation=conversation)


def _stored_tokens(deps: LoopDependencies, agent: RunnableAgent) -> int:
    """How many tokens of the conversation are stored.

    A history that awaits compaction is kept longer, yet bounded: a hook may always refuse.
    """
    limits = agent.definition.limits
    if limits.max_history_tokens is None:
        return deps.model.context_window(agent.model) or token_limits.LARGEST_WINDOW
    return limits.max_history_tokens * (4 if limits.long_history == "compact" else 1)
