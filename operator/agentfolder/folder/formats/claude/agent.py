"""An agent's directory: its prompt, knowledge, skills and MCP servers."""

import re

from agentfolder.folder.checks.file_kinds import FileKind
from agentfolder.folder.checks.ignored_files import Layout
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.definition import (
    KNOWLEDGE_TOOLS,
    SKILL_TOOLS,
    Definition,
    HttpTransport,
    McpServer,
    RunLimits,
    Skill,
    StdioTransport,
)
from agentfolder.folder.files import SKILL_FILE, Directory
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.agent_files import claude_agents, claude_prompt
from agentfolder.folder.formats.loader import LoadedAgent, LoadRequest
from agentfolder.folder.formats.transports import McpDialect, TransportReader, server_sections
from agentfolder.folder.limits import MAX_READABLE_BYTES
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields, json_fields
from agentfolder.folder.syntax.frontmatter import split_frontmatter
from agentfolder.folder.syntax.loose_yaml import loose_value
from agentfolder.folder.syntax.templates import braces_only, literal
from agentfolder.folder.syntax.text import decode, has_cr_line_ends

_PROMPT = "AGENTS.md"
_MCP_FILE = ".mcp.json"
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")
_NAME_RULE = "name the directory with a-z, 0-9 and -, with no - first"
_LIMITS = RunLimits(10, max_tool_calls=None, max_output_tokens=16_000, max_history_tokens=None)
_DIALECT = McpDialect(braces_only, empty_is_unset=True)
_SERVER_KEYS = ("type", "url", "headers", "command", "args", "env", "allowedTools")

LAYOUT = Layout(
    "claude",
    {
        FileKind.PROMPT: _PROMPT,
        FileKind.SERVERS: _MCP_FILE,
        FileKind.SKILLS: ".claude/skills/<name>/SKILL.md",
        FileKind.KNOWLEDGE: "knowledge/",
        FileKind.OTHER: "knowledge/",
    },
)


def load(request: LoadRequest) -> LoadedAgent:
    context, candidates = request.context, claude_agents(request.root)
    if not candidates:
        return loader.only_agent(request, _agent(context, request.root, request.default_name))
    names = [n for n, found in candidates.items() if _NAME.fullmatch(n) and _PROMPT in found.files]
    for name, directory in candidates.items():
        # A directory that is no agent is passed over, unless that leaves none.
        if _PROMPT not in directory.files:
            report = loader.warn_of_no_agent if names else loader.report_missing
            report(context, directory, _PROMPT, claude_prompt(directory))
        elif not _NAME.fullmatch(name):
            place = context.at(directory.path)
            message = f"{quoted(name)} is no agent's name; {_NAME_RULE}"
            (place.warn if names else place.error)(FolderCode.INVALID_NAME, None, message)
    if not names:
        return LoadedAgent()
    context.used_files.paths.update(
        candidates[n].path for n in names if request.entry not in (None, n)
    )
    parent = candidates[names[0]].path.rpartition("/")[0]
    return loader.load_entry(request, parent, names, lambda n: _agent(context, candidates[n], n))


def _agent(context: LoadContext, directory: Directory, name: str) -> LoadedAgent:
    context.used_files.agent_directories.add(directory.path)
    knowledge = _knowledge(context, directory)
    skills = _skills(context, directory.below(".claude/skills"))
    own_tools = KNOWLEDGE_TOOLS * (knowledge is not None) + SKILL_TOOLS * bool(skills)
    definition = Definition(
        name,
        loader.plain_card(name),
        literal(_prompt(context, directory)),
        limits=_LIMITS,
        skills=skills,
        skill_argument="name",
        knowledge=knowledge,
        mcp_servers=_servers(context, directory, set(own_tools)),
    )
    return LoadedAgent(name, definition)


def _prompt(context: LoadContext, directory: Directory) -> str:
    if _PROMPT not in directory.files:
        loader.report_missing(context, directory, _PROMPT, claude_prompt(directory))
        return ""
    return loader.read_plain_prompt(
        context.at(directory.path_of(_PROMPT)), directory.files[_PROMPT]
    )


def _knowledge(context: LoadContext, directory: Directory) -> dict[str, bytes] | None:
    _warn_of_other_case(context, directory, "knowledge")
    if not (parent := directory.directories.get("knowledge")):
        return None
    context.used_files.paths.add(parent.path)
    files = dict(parent.walk())
    for path, content in files.items():
        if "/." in f"/{path}":
            continue
        file = FileContext(context, parent.path_of(path), skipped_on_error=True)
        if len(content) > MAX_READABLE_BYTES:
            message = (
                f"it is over {MAX_READABLE_BYTES >> 10} KiB, too large to read or search; split it"
            )
            file.error(FolderCode.FILE_TOO_LARGE, None, message)
        else:
            decode(file, content)
    return files


def _warn_of_other_case(context: LoadContext, directory: Directory, wanted: str) -> None:
    for name in directory.directories:
        if name != wanted and name.lower() == wanted:
            message = f"{quoted(name)} is ignored; rename it to exactly {wanted} (case counts)"
            context.at(directory.path_of(name)).warn(FolderCode.FILE_IGNORED, None, message)


def _skills(context: LoadContext, parent: Directory) -> tuple[Skill, ...]:
    skills = []
    for name, directory in sorted(parent.directories.items()):
        file = context.at(directory.path_of(SKILL_FILE))
        if SKILL_FILE not in directory.files:
            loader.warn_of_misspelling(context, directory, SKILL_FILE)
            continue
        context.used_files.paths.add(directory.path)
        if not _NAME.fullmatch(name):
            file.warn(
                FolderCode.INVALID_NAME, None, f"skill {quoted(name)} is ignored; {_NAME_RULE}"
            )
        elif (text := decode(file, directory.files[SKILL_FILE])) is not None:
            skills.append(Skill(name, _description(file, text), text, directory.skill_resources()))
            file.defines(ContentKind.SKILL, name)
    return tuple(skills)


def _description(file: FileContext, text: str) -> str:
    """A skill's description, also from frontmatter that is not valid YAML, as upstream reads it."""
    description, line = loose_value(text, "description") or ("", 1)
    if not description:
        fix = 'write "description: when to use it"'
        if has_cr_line_ends(text):
            fix = "save the file with LF or CRLF line endings, not CR"
        file.warn(FolderCode.MISSING_KEY, line, f"the skill has no description; {fix}")
    else:
        loader.warn_of_empty_skill(file, split_frontmatter(text)[1])
    return description


def _servers(context: LoadContext, directory: Directory, taken: set[str]) -> tuple[McpServer, ...]:
    if _MCP_FILE not in directory.files:
        if "mcp.json" in directory.files:
            message = f"ignored in this format; rename it to {_MCP_FILE}"
            context.at(directory.path_of("mcp.json")).warn(FolderCode.FILE_IGNORED, None, message)
        loader.warn_of_misspelling(context, directory, _MCP_FILE)
        return ()
    file = context.at(directory.path_of(_MCP_FILE))
    if (top := json_fields(file, directory.files[_MCP_FILE])) is None:
        return ()
    top.warn_of_unknown(("mcpServers",))
    servers = []
    for name, line, fields in server_sections(top):
        fields.warn_of_unknown(_SERVER_KEYS)
        allowed = _allowed_tools(fields, name, line, taken)
        reader = TransportReader(fields, name, _DIALECT)
        if transport := _transport(fields, name, line, reader):
            server = McpServer(name, file.path, line, transport, "", allowed)
            servers.append(reader.declare(server._replace(allowed_tools_must_exist=False)))
    return tuple(servers)


def _allowed_tools(fields: Fields, server: str, line: int, taken: set[str]) -> tuple[str, ...]:
    lines = dict(fields.texts("allowedTools") or ())
    if not lines and not fields.is_wrong("allowedTools"):
        message = f'server {quoted(server)} offers no tools; list them in "allowedTools"'
        fields.file.warn(FolderCode.TOOL_UNAVAILABLE, line, message)
    for tool, tool_line in lines.items():
        if tool in taken:
            message = f"the agent already has a tool {quoted(tool)}; remove it from allowedTools"
            fields.file.error(FolderCode.DUPLICATE_NAME, tool_line, message)
        elif "*" in tool:
            message = (
                f"{quoted(tool)} matches nothing, as allowedTools has no patterns; name each tool"
            )
            fields.file.warn(FolderCode.TOOL_UNAVAILABLE, tool_line, message)
    taken.update(tool for tool in lines if "*" not in tool)
    return tuple(lines)


def _transport(
    fields: Fields, name: str, line: int, reader: TransportReader
) -> StdioTransport | HttpTransport | None:
    is_http = fields.text("type") == "http"
    key = "url" if is_http else "command"
    target = (fields.text(key) or "").strip()
    if target and is_http:
        return reader.http(target, fields.text_map("headers"))
    if target:
        return reader.stdio(target, fields.texts("args"), fields.text_map("env"))
    if not fields.is_wrong("type", key):
        fix = "add it" if is_http else 'add it, or set "type" to "http" (sse is not served)'
        fields.file.error(
            FolderCode.INVALID_TRANSPORT, line, f'server {quoted(name)} has no "{key}"; {fix}'
        )
    return None
