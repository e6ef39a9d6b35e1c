"""Make a definition ready to run: connect it and its subagents to their tools."""

import asyncio
import logging
from contextlib import AsyncExitStack

from agentfolder.api.guards import ToolsSpec
from agentfolder.folder.definition import Definition
from agentfolder.folder.permissions import Permission
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.commands.catalog import CommandCatalog
from agentfolder.server.loop.hooks.text_hooks import Hooks
from agentfolder.server.loop.rules.effects import Effects
from agentfolder.server.loop.rules.matching import first_match
from agentfolder.server.loop.settings import ModelSettings
from agentfolder.server.tools import Toolbox, open_toolbox
from agentfolder.server.tools.external import REAL_TOOLS, ExternalTools
from agentfolder.server.tools.project.copies import copy_into_workspace
from agentfolder.server.tools.project.files import ProjectFiles

log = logging.getLogger(__name__)


async def open_agent(
    stack: AsyncExitStack,
    definition: Definition,
    models: ModelSettings,
    rules: ToolsSpec,
    execution: ExecutionEnvironment,
    external: ExternalTools = REAL_TOOLS,
) -> RunnableAgent:
    """The root agent, whose connections `stack` closes. Raises StartupError."""
    opener = _Opener(stack, definition, models, rules, execution, external)
    root = await opener.open(definition, models.name)
    await opener.open_delegates(root)
    if external is REAL_TOOLS:  # A pattern may well name a tool that has no mock.
        _warn_of_unmatched(root, rules)
    if files := root.files:
        has_commands = files.is_project and Permission.SHELL in execution.granted
        names = _readable(files, definition) if has_commands else []
        await asyncio.to_thread(copy_into_workspace, files, names)
    return root


class _Opener:
    def __init__(
        self,
        stack: AsyncExitStack,
        root: Definition,
        models: ModelSettings,
        rules: ToolsSpec,
        execution: ExecutionEnvironment,
        external: ExternalTools,
    ) -> None:
        self._external = external
        self._delegates: dict[str, RunnableAgent] = {}
        self._stack = stack
        self._models = models
        self._rules = rules
        self._execution = execution
        self._catalog = CommandCatalog(root)
        self._files = ProjectFiles.of(root, execution)

    async def open(
        self, definition: Definition, parent_model: str, root_tools: Toolbox | None = None
    ) -> RunnableAgent:
        model = self._models.name_for(definition, parent_model)
        useful = self._with_useful_tools(definition)
        tools = open_toolbox(useful, self._execution, self._files, root_tools, self._external)
        agent = RunnableAgent(
            definition,
            model,
            self._models.generation_for(definition),
            await self._stack.enter_async_context(tools),
            Hooks(definition, self._execution),
            {
                child.name: await self.open(child, model)
                for child in definition.subagents
                if not child.inherits
            },
            self._catalog,
            self._delegates,
            self._files,
        )
        denied, guarded = agent.matching(self._rules.deny), agent.matching(self._rules.ask)
        return agent._replace(denied=denied, guarded=guarded)

    async def open_delegates(self, root: RunnableAgent) -> None:
        """Opens them together, so that their servers that do not answer cost one time-out."""
        opening = (self.open(each, root.model, root.toolbox) for each in self._catalog.subagents)
        for opened in await asyncio.gather(*opening, return_exceptions=True):
            if isinstance(opened, BaseException):
                raise opened
            self._delegates[opened.definition.name] = opened

    def _with_useful_tools(self, definition: Definition) -> Definition:
        """The definition without a tool that has nothing to start."""
        useless = {"Skill": not self._catalog.commands, "Agent": not self._catalog.subagents}
        tools = tuple(name for name in definition.builtin_tools if not useless.get(name))
        return definition._replace(builtin_tools=tools)


def _warn_of_unmatched(root: RunnableAgent, rules: ToolsSpec) -> None:
    """Log each pattern that matches no tool: a misspelt one leaves its tool unguarded."""
    for field, patterns in (("tools.ask", rules.ask), ("tools.deny", rules.deny)):
        for pattern in patterns:
            if not any(agent.matching([pattern]) for agent in root.and_subagents()):
                log.warning("pattern matches no tool", extra={"field": field, "pattern": pattern})


def _readable(files: ProjectFiles, definition: Definition) -> list[str]:
    """The folder's files that no rule denies. Left out of the workspace, no script finds those."""
    reads = {name: Effects((), reads=files.names(files.folder / name)) for name in files.contents}
    return [name for name, effects in reads.items() if not first_match(definition.deny, effects)]
