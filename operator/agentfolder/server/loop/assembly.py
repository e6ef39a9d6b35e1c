"""Connect an agent, and its subagents, to their tools and the model."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.agent import RunnableAgent, Services
from agentfolder.server.loop.executor import execute
from agentfolder.server.loop.hooks import Hooks
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.models import ModelClient, ModelError, open_model
from agentfolder.server.runs.run import Executor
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
    if limits.max_turns:
        overridden = definition.limits._replace(max_turns=limits.max_turns)
        definition = definition._replace(limits=overridden)
    async with aclosing(_model(settings, execution)) as model, AsyncExitStack() as stack:
        root = await _open_agent(stack, definition, settings, settings.name, execution)
        await check_models(model, root, settings)
        services = Services(model, execution, telemetry, settings.prices, limits.budget)
        yield partial(execute, services, root)


def _model(settings: ModelSettings, execution: ExecutionEnvironment) -> ModelClient:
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
