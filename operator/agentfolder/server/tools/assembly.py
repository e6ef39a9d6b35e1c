"""Gather the tools that a definition asks for."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentfolder.folder.definition import Definition
from agentfolder.server.surroundings import Surroundings
from agentfolder.server.tools.knowledge import knowledge_tools
from agentfolder.server.tools.questions import ASK_USER
from agentfolder.server.tools.skills import skill_tools, skills_prompt
from agentfolder.server.tools.toolbox import Toolbox


@asynccontextmanager
async def open_toolbox(
    definition: Definition, surroundings: Surroundings
) -> AsyncIterator[Toolbox]:
    """One agent's own tools and its remote agents. Raises StartupError."""
    tools = [tool for tool in [ASK_USER] if tool.spec.name in definition.builtin_tools]
    if definition.knowledge is not None:
        tools += knowledge_tools(definition.knowledge)
    yield Toolbox(
        tools + skill_tools(definition),
        gated=definition.gated_tools,
        redact=surroundings.redact,
        prompt=skills_prompt(definition.skills),
    )
