"""A project as an agent: `CLAUDE.md`, `.claude/` and `.mcp.json`."""

from itertools import chain

from agentfolder.folder.definition import Definition, FolderFiles
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.claude_code.assembly import assemble, base_definition
from agentfolder.folder.formats.claude_code.memory import read_memory
from agentfolder.folder.formats.claude_code.parts.commands import read_commands, skills_below
from agentfolder.folder.formats.claude_code.parts.hooks import read_hooks
from agentfolder.folder.formats.claude_code.parts.scope import PROJECT_DIR, Scope
from agentfolder.folder.formats.claude_code.parts.servers import MCP_FILE, merge_servers, unwrapped
from agentfolder.folder.formats.claude_code.parts.subagents import read_subagents
from agentfolder.folder.formats.claude_code.settings import (
    read_project_settings,
    warn_of_misspelt_overrides,
)

_PROMPT = (
    "You are an assistant that works in a project. "
    "Use its skills, subagents and tools wherever they fit the request."
)


def read_project(scope: Scope, name: str) -> Definition:
    settings = read_project_settings(scope)
    scope = scope._replace(
        provided={PROJECT_DIR, *settings.env},
        runs_hooks=not settings.is_on("disableAllHooks"),
        runs_inline_shell=not settings.is_on("disableSkillShellExecution"),
    )
    parts = skills_below(scope, ".claude/skills"), scope.markdown_files(".claude/commands")
    commands = read_commands(scope, *parts, settings.text_map("skillOverrides"))
    warn_of_misspelt_overrides(settings, tuple(":".join(each.names) for each in chain(*parts)))
    main = settings.owner_of("agent")
    memory = read_memory(scope, settings.texts("claudeMdExcludes"), has_other_prompt=bool(main))
    subagents = read_subagents(
        scope, scope.markdown_files(".claude/agents"), (each.command for each in commands), memory
    )
    server_maps = [unwrapped(top)] if (top := scope.json(MCP_FILE)) else []
    servers = merge_servers(scope, server_maps, set(settings.texts("disabledMcpjsonServers")))
    files = FolderFiles(dict(scope.root.walk()), is_project=True)
    base = base_definition(loader.plain_card(name), f"{_PROMPT}\n\n{memory}".strip(), files)
    base = base._replace(
        model_alias=settings.model_alias,
        deny=settings.deny,
        ask=settings.ask,
        mcp_servers=tuple(servers),
        json_hooks=tuple(hook for file in settings.files for hook in read_hooks(scope, file)),
        directory_variables={PROJECT_DIR: "."},
        default_variables=settings.env,
    )
    return assemble(base, commands, subagents, main)
