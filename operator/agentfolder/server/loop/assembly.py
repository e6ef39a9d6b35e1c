"""Connect an agent, and its subagents, to their tools and the model."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial

from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import error
from agentfolder.server.boot.model_settings import ModelSettings
from agentfolder.server.boot.settings import WorkerSettings
from agentfolder.server.codes import Code
from agentfolder.server.execution import Surroundings
from agentfolder.server.failures import ExitCode, StartupError
from agentfolder.server.loop.agent import Agent, Services
from agentfolder.server.loop.executor import execute
from agentfolder.server.loop.hooks import Hooks
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.models import Model, ModelError, open_model
from agentfolder.server.runs.run import Executor
from agentfolder.server.telemetry import Telemetry
from agentfolder.server.tools import open_toolbox


@asynccontextmanager
async def open_executor(
    definition: Definition,
    settings: WorkerSettings,
    surroundings: Surroundings,
    telemetry: Telemetry,
) -> AsyncIterator[Executor]:
    if settings.max_turns:
        limits = definition.limits._replace(max_turns=settings.max_turns)
        definition = definition._replace(limits=limits)
    chosen = settings.model
    async with aclosing(_model(chosen, surroundings)) as model, AsyncExitStack() as stack:
        root = await _open_agent(stack, definition, chosen, chosen.name, surroundings)
        await check_models(model, root, chosen)
        services = Services(model, surroundings, telemetry, chosen.prices, settings.budget)
        yield partial(execute, services, root)


def _model(settings: ModelSettings, surroundings: Surroundings) -> Model:
    try:
        return open_model(settings.endpoint, surroundings, timeout_seconds=settings.timeout_seconds)
    except ModelError as problem:
        finding = error(Code.SETTING_INVALID, "MODEL", None, str(problem))
        raise StartupError(ExitCode.CONFIGURATION, finding) from problem


async def _open_agent(
    stack: AsyncExitStack,
    definition: Definition,
    settings: ModelSettings,
    parent_model: str,
    surroundings: Surroundings,
) -> Agent:
    model = settings.name_for(definition, parent_model)
    toolbox = await stack.enter_async_context(open_toolbox(definition, surroundings))
    subagents = {
        child.name: await _open_agent(stack, child, settings, model, surroundings)
        for child in definition.subagents
    }
    generation = settings.generation_for(definition)
    return Agent(definition, model, generation, toolbox, Hooks(definition, surroundings), subagents)
