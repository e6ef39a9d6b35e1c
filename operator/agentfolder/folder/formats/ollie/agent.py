"""An agent's JSON file: its prompt, hooks, generation settings and MCP servers."""

import posixpath
import re
from collections.abc import Collection
from typing import Any

from agentfolder.folder.checks.file_kinds import FileKind, kind_of
from agentfolder.folder.checks.ignored_files import Layout
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import Definition, HookEvent, McpServer, RunLimits
from agentfolder.folder.files import Directory
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.agent_files import OLLIE_KEYS, json_agents, ollie_agents
from agentfolder.folder.formats.loader import LoadedAgent, LoadRequest
from agentfolder.folder.formats.transports import McpDialect, TransportReader, server_sections
from agentfolder.folder.limits import CHARACTERS_PER_VALUE
from agentfolder.folder.messages import quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import MAX_UINT32, Fields, LocatedText, json_fields
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import Template, literal, shell_style
from agentfolder.folder.syntax.text import is_blank

_DEFAULT_AGENT = "default"
_SHELL_TOOL = "execute_code"
_DIALECT = McpDialect(shell_style, expands_command=False, reference_start="$", has_headers=False)
_LIKE_JSON = (".jsonc", ".json5", ".yaml", ".yml", ".toml")
_LONGEST_PATH = 4096
_LOOKS_LIKE_FILE = re.compile(r"\S+\.(md|txt)")
_EVENTS = {
    **{event.value: event for event in HookEvent},
    "userPromptSubmit": HookEvent.PRE_TURN,
    "stop": HookEvent.POST_TURN,
}
# Generation settings, each with its name in a Definition.
_COUNTS = {
    "maxTokens": "max_tokens",
    "maxCompletionTokens": "max_completion_tokens",
    "topK": "top_k",
    "reasoning": "thinking_budget",
}
_NUMBERS = {
    "temperature": "temperature",
    "topP": "top_p",
    "minP": "min_p",
    "topA": "top_a",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
    "repetitionPenalty": "repetition_penalty",
}
_WORDS = {"reasoningEffort": "reasoning_effort", "verbosity": "verbosity"}
_PATH_IN_TEXT = re.compile(r"(?<![\w@+-])[\w@+-]*+[./][\w./*@+-]++")

LAYOUT = Layout(
    "ollie",
    {
        FileKind.PROMPT: 'the file that "prompt" names',
        FileKind.SERVERS: '"mcpServers" of the agent\'s JSON file',
        FileKind.HOOKS: '"hooks" of the agent\'s JSON file',
        FileKind.SETTINGS: "the agent's JSON file",
    },
)


def load(request: LoadRequest) -> LoadedAgent:
    paths = ollie_agents(request.root)
    if not paths:
        found = next(iter(request.root.misnamed(".json")), None)
        loader.report_missing(request.context, request.root, "<name>.json", found)
        return LoadedAgent()
    if request.entry is None and _DEFAULT_AGENT in paths:
        request = request._replace(entry=_DEFAULT_AGENT)
    agents_path = posixpath.dirname(next(iter(paths.values())))
    _note_used_files(request, paths.values())
    _warn_of_other_agent_files(request, agents_path)
    return loader.load_entry(
        request, agents_path, paths, lambda name: _agent(request, name, paths[name])
    )


def _note_used_files(request: LoadRequest, agent_paths: Collection[str]) -> None:
    """Notes each file that any agent's prompt or command names, whichever agent is chosen."""
    used_files = request.context.used_files
    used_files.agent_directories.add("")
    used_files.paths.update(agent_paths)
    for path in agent_paths:
        text = (request.root.content(path) or b"").decode(errors="replace")
        for name, directory in _directory_variables(request.root, path).items():
            text = re.sub(rf"\$\{{?{name}\}}?", f"./{directory}", text)
        named = (found.rstrip(".") for found in _PATH_IN_TEXT.findall(text))
        used_files.note_command(" ".join(f"{each} agents/{each}" for each in named))


def _warn_of_other_agent_files(request: LoadRequest, agents_path: str) -> None:
    """JSON files that `agents/` hides, and agents with the wrong extension."""
    root = request.root
    directory = root.below(agents_path) if agents_path else root
    paths = [directory.path_of(name) for name in directory.misnamed(".json")]
    if agents_path:
        paths += (path for path in json_agents(root).values() if kind_of(path) is None)
        paths += (f"{agents_path}/{name}" for name in directory.files if name.endswith(_LIKE_JSON))
    for path in paths:
        if not request.context.used_files.covers(path):
            place = posixpath.join(agents_path, "<name>.json")
            message = f"ignored, as the agents here are {place}; move or rename it (case counts)"
            request.context.at(path).warn(FolderCode.FILE_IGNORED, None, message)


def _agent(request: LoadRequest, name: str, path: str) -> LoadedAgent:
    file = request.context.at(path)
    if not name.isprintable():
        file.error(
            FolderCode.INVALID_NAME, None, "the file's name holds a control character; rename it"
        )
        name = ""
    if (fields := json_fields(file, request.root.content(path) or b"")) is None:
        return LoadedAgent(name)
    fields.warn_of_unknown(OLLIE_KEYS)
    directories = _directory_variables(request.root, path)
    prompt, commands = _prompt(fields, request.root, directories)
    has_tools = fields.boolean("tools") is not False
    trusted = {item.text for item in fields.texts("trustedTools") or ()}
    definition = Definition(
        name,
        loader.plain_card(name),
        prompt,
        prompt_commands=commands,
        generation=_generation(fields),
        limits=RunLimits(
            max_turns=_count(fields, "maxSteps"),
            max_tool_calls=None,
            max_output_tokens=None,
            at_turn_limit="wrap_up",
            long_history="compact",
        ),
        builtin_tools=(_SHELL_TOOL,) if has_tools else (),
        gated_tools=frozenset({_SHELL_TOOL} - trusted),
        mcp_servers=_servers(fields, has_tools=has_tools),
        hooks=_hooks(fields.section("hooks")),
        hook_variable_prefix="OLLIE_",
        directory_variables=directories,
    )
    return LoadedAgent(name, definition)


def _directory_variables(root: Directory, agent_path: str) -> dict[str, str]:
    """The `OLLIE_*_PATH` variables, with the folder as ollie's configuration directory."""
    variables = {"OLLIE_CFG_PATH": ".", "OLLIE_AGENTS_PATH": posixpath.dirname(agent_path) or "."}
    for name in ("prompts", "tools", "skills"):
        if name in root.directories:
            variables[f"OLLIE_{name.upper()}_PATH"] = name
    return variables


def _prompt(
    fields: Fields, root: Directory, directories: dict[str, str]
) -> tuple[Template, tuple[str, ...]]:
    node, line = fields.value("prompt"), fields.line("prompt")
    if node is not None and _is_emptied(node):
        loader.report_empty_prompt(fields.file, line)
    if node is None or node.kind is not NodeKind.TEXT:
        return Template(), _commands(fields, fields.text_or_texts("prompt"), "the prompt")
    text = node.text.strip()
    template = shell_style(text) if fields.file.spend_budget(line, text.count("$")) else Template()
    if "\n" in text:
        return template, ()
    if text.startswith("!"):
        return Template(), _commands(fields, [LocatedText(text[1:], line)], "the prompt")
    if len(text) <= _LONGEST_PATH and all(name in directories for name, _ in template.references):
        path = posixpath.normpath(template.expand(directories))
        for candidate in (path, f"{directories['OLLIE_AGENTS_PATH']}/{path}"):
            if (content := root.content(candidate)) is not None:
                return _prompt_file(fields.file.context.at(candidate), content), ()
    if len(text) <= _LONGEST_PATH and _LOOKS_LIKE_FILE.fullmatch(text):
        message = "names no file of the folder, so it is taken as the prompt's text; add the file"
        fields.warn(FolderCode.FILE_MISSING, "prompt", message)
    return template, ()


def _is_emptied(prompt: Node) -> bool:
    """Blank text, or no command after `!` or in a list."""
    nodes = prompt.items if prompt.kind is NodeKind.LIST else [prompt]
    return all(
        n.kind is NodeKind.TEXT and is_blank(n.text.strip().removeprefix("!")) for n in nodes
    )


def _prompt_file(file: FileContext, content: bytes) -> Template:
    if not file.spend_budget(1, len(content) // CHARACTERS_PER_VALUE):  # every agent may name it
        return Template()
    return literal(loader.read_plain_prompt(file, content))


def _commands(fields: Fields, items: list[LocatedText] | None, owner: str) -> tuple[str, ...]:
    commands = [item for item in items or () if item.text.strip()]
    if commands:
        fields.file.needs_permission(
            Permission.SHELL, commands[0].line, f"{owner} runs a shell command"
        )
    for text, line in commands:
        if "\0" in text:
            fields.file.error(
                FolderCode.INVALID_VALUE, line, f"{owner} has a NUL character; remove it"
            )
        elif "\xa0" in text:
            message = f"{owner} has a no-break space, where the shell splits no words; replace it"
            fields.file.warn(FolderCode.INVALID_VALUE, line, message)
    return tuple(command.text for command in commands)


def _hooks(section: Fields) -> dict[HookEvent, tuple[str, ...]]:
    section.warn_of_unknown(_EVENTS)
    hooks: dict[HookEvent, tuple[str, ...]] = {}
    for key in section:
        items = section.text_or_texts(key)
        if key in _EVENTS and (commands := _commands(section, items, f"hook {quoted(key)}")):
            hooks[_EVENTS[key]] = hooks.get(_EVENTS[key], ()) + commands
            section.file.defines(ContentKind.HOOK, key)
    return hooks


def _count(fields: Fields, key: str) -> int | None:
    """To upstream, a count of 0 or less is none."""
    return max(fields.integer(key, -MAX_UINT32) or 0, 0) or None


def _generation(fields: Fields) -> dict[str, Any]:
    response_format = fields.text("responseFormat")
    settings = {
        **{name: _count(fields, key) for key, name in _COUNTS.items()},
        **{name: fields.number(key) for key, name in _NUMBERS.items()},
        **{name: fields.text(key) or None for key, name in _WORDS.items()},
        "response_format": {"type": response_format} if response_format else None,
        "include_reasoning": fields.boolean("includeReasoning"),
        "stop": [item.text for item in fields.texts("stop") or ()] or None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _servers(agent: Fields, *, has_tools: bool) -> tuple[McpServer, ...]:
    servers = []
    for name, line, fields in server_sections(agent):
        fields.warn_of_unknown(("command", "args", "env", "disabled"))
        command, args, env = fields.text("command"), fields.texts("args"), fields.text_map("env")
        if fields.boolean("disabled") or not has_tools or fields.is_wrong("command"):
            continue
        if not command or not command.strip():
            message = f'server {quoted(name)} is skipped, as only stdio is served; add a "command"'
            fields.file.warn(FolderCode.INVALID_TRANSPORT, line, message)
            continue
        reader = TransportReader(fields, name, _DIALECT)
        transport = reader.stdio(command, args, env)._replace(inherits_environment=True)
        server = McpServer(name, fields.file.path, line, transport, "", optional=True)
        servers.append(reader.declare(server))
    return tuple(servers)
