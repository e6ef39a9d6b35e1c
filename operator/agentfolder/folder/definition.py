"""An agent as the server runs it. Formats differ only in the values of these fields."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from agentfolder.folder.syntax.templates import Template, VariableReference

NOTHING: Mapping[Any, Any] = MappingProxyType({})
DEFAULT_SUBAGENT = "general-purpose"
"""The subagent that `Agent` starts when it is given no name."""
SKILL_TOOLS = ("load_skill", "read_skill_file")
KNOWLEDGE_TOOLS = ("list_files", "read_file", "search_files")

PUBLIC_MODEL_URLS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
}


class CardSkill(NamedTuple):
    id: str
    name: str
    description: str
    tags: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


class Card(NamedTuple):
    """What the agent's A2A card says of it."""

    name: str
    description: str
    skills: tuple[CardSkill, ...] = ()


class RunLimits(NamedTuple):
    """The limits of one run. None is no limit."""

    max_turns: int | None = 50
    max_tool_calls: int | None = 200
    max_output_tokens: int | None = 4096
    max_history_tokens: int | None = 100_000
    at_turn_limit: Literal["fail", "wrap_up"] = "fail"
    """`wrap_up` counts tool rounds, and ends the run well, with a note, after the last one."""
    long_history: Literal["shorten", "compact"] = "shorten"
    """Cut old tool results, or have the model summarise the conversation."""
    output_limit_is_default: bool = True
    """The folder chose no `max_output_tokens`, so a model that reasons may be given more."""


class FolderModel(NamedTuple):
    """A model that the folder itself configures."""

    name: str
    api: Literal["openai", "anthropic"]
    base_url: Template | None
    """None is the provider's public address. With or without a trailing `/v1`."""
    api_key: Template


class AllowedTool(NamedTuple):
    """The calls that one entry of a skill's list allows."""

    name: str
    """A glob over tools' own names, in any case."""
    pattern: str | None = None
    """For the call's command or path: a glob, or a prefix before `:*`. None allows any call."""

    def __str__(self) -> str:
        return self.name if self.pattern is None else f"{self.name}({self.pattern})"


class Skill(NamedTuple):
    name: str
    description: str
    body: str
    """What `load_skill` returns."""
    resources: Mapping[str, bytes] = NOTHING
    preloaded: bool = False
    allowed_tools: tuple[AllowedTool, ...] | None = None
    """What a turn may still call once it has loaded the skill. None sets no limit."""


class StdioTransport(NamedTuple):
    command: Template
    args: tuple[Template, ...] = ()
    env: Mapping[str, Template] = NOTHING
    inherits_environment: bool = False
    """The child gets what a shell command would, in place of a short list of variables."""
    directory: Template = Template()
    """Where the child starts: an absolute path, or one relative to the folder."""


class HttpTransport(NamedTuple):
    url: Template
    headers: Mapping[str, Template] = NOTHING
    legacy_sse: bool = False


class McpServer(NamedTuple):
    name: str
    path: str
    line: int | None
    transport: StdioTransport | HttpTransport
    tool_prefix: str
    """Put before each tool's name: `docs__`, `mcp__docs__` or nothing."""
    allowed_tools: tuple[str, ...] | None = None
    """Without the prefix. None allows all."""
    allowed_tools_must_exist: bool = True
    optional: bool = False
    """Skipped with a warning when it cannot be reached or lacks a variable."""
    connect_seconds: float = 30
    call_seconds: float = 60
    awaits: Literal["url", "headers"] | None = None
    """It is not dialled until the spec's `mcp.servers` gives it this field, or a `url`."""
    disabled: bool = False
    """The spec has turned it off. It stays listed, since `tool_selection` may name its tools."""


class ScriptTool(NamedTuple):
    """A tool that runs a JavaScript file."""

    name: str
    description: str
    script: str
    """A path in the workspace, read at each call."""
    bundled_source: bytes | None = None
    """The folder's own file of that path, used when the workspace has none."""
    allowed_tools: tuple[str, ...] = ()
    timeout_ms: int = 30_000
    max_tool_calls: int = 20
    max_output_bytes: int = 65_536


class RemoteAgent(NamedTuple):
    """A subagent that is another A2A server."""

    name: str
    description: str
    path: str
    line: int | None
    card_url: str
    token_variable: str | None = None


class Schedule(NamedTuple):
    """A prompt that runs at set times. It has exactly one of `cron`, `at` and `after_seconds`."""

    name: str
    prompt: str
    cron: str | None = None
    """For croniter: five fields, or seconds first and an optional year last. Sunday is 0."""
    either_day: bool = True
    """Whether one of day of month and weekday is enough when both are restricted."""
    at: str | None = None
    """ISO 8601; in `timezone` unless it has an offset."""
    after_seconds: int | None = None
    """Counted from when the schedule was first stored."""
    timezone: str = "UTC"
    conversation: str | None = None
    """The conversation that every tick continues. None starts a new one each time."""


class HookEvent(StrEnum):
    """The points in a run at which a hook's commands can run."""

    AGENT_SPAWN = "agentSpawn"
    PRE_TURN = "preTurn"
    POST_TURN = "postTurn"
    PRE_TOOL = "preTool"
    POST_TOOL = "postTool"
    PRE_COMPACT = "preCompact"
    POST_COMPACT = "postCompact"
    TURN_ERROR = "turnError"


class CallRule(NamedTuple):
    """A rule for the calls of some tools."""

    tool: str
    """A tool's own name, with `*` for any run of characters."""
    argument: str | None = None
    """If given, only the calls in which this argument matches `pattern`."""
    pattern: str = "*"


class CommandRule(NamedTuple):
    """A rule for shell commands. It holds if any one command of a command line matches."""

    pattern: str
    """`*` is any run of characters. A final ` *` also matches the command without arguments."""


class PathRule(NamedTuple):
    """A rule for a path and all below it, whichever tool reaches it."""

    access: Literal["read", "write"]
    """A rule that denies reading also denies writing."""
    pattern: str
    """A glob with `**`: from `/`, from `~/`, or else from the workspace and from `files`."""


ToolRule = CallRule | CommandRule | PathRule


class JsonHookEvent(StrEnum):
    """The events of hooks that read and print JSON. The value is their `hook_event_name`."""

    SESSION_START = "SessionStart"
    USER_PROMPT_SUBMIT = "UserPromptSubmit"
    USER_PROMPT_EXPANSION = "UserPromptExpansion"
    PRE_TOOL_USE = "PreToolUse"
    POST_TOOL_USE = "PostToolUse"
    POST_TOOL_USE_FAILURE = "PostToolUseFailure"
    STOP = "Stop"
    STOP_FAILURE = "StopFailure"
    SUBAGENT_START = "SubagentStart"
    SUBAGENT_STOP = "SubagentStop"
    PRE_COMPACT = "PreCompact"
    POST_COMPACT = "PostCompact"


class JsonHook(NamedTuple):
    """A command that gets an event as JSON, and answers with its exit code or with JSON."""

    event: JsonHookEvent
    path: str
    line: int | None
    command: Template
    """A line for the shell, whose references must name directories; with `args`, a program."""
    args: tuple[Template, ...] | None = None
    matcher: str = ""
    """A regular expression, searched for in the name of the event's tool, subagent and so on."""
    conditions: tuple[ToolRule, ...] = ()
    """If there are any, only the tool calls that one of them matches."""
    timeout_seconds: float = 600


class Argument(NamedTuple):
    """The place in a command's text of what follows its name."""

    position: int | None = None
    """One word, counted from 0. None is all of the text."""
    otherwise: str = ""
    """What stands there if there is no such word."""


class InlineShell(NamedTuple):
    """A shell command whose output takes its place in a command's text."""

    parts: tuple[str | VariableReference | Argument, ...]


CommandPart = str | VariableReference | Argument | InlineShell


class Command(NamedTuple):
    """Instructions that take arguments. A caller starts them with `/name`, a model with `Skill`."""

    name: str
    description: str
    text: tuple[CommandPart, ...]
    aliases: tuple[str, ...] = ()
    directory: str | None = None
    """Where its own files are, as a path in `FolderFiles.contents`; empty for the top."""
    for_model: bool = True
    for_user: bool = True
    subagent: str | None = None
    """The subagent that gets the text as its task. None gives it to the agent that is running."""
    model_alias: str | None = None
    """Like `deny` and `hooks`, it holds for the rest of the turn."""
    deny: tuple[ToolRule, ...] = ()
    hooks: tuple[JsonHook, ...] = ()


class FolderFiles(NamedTuple):
    """The files that `Read`, `Glob` and `Grep` find besides the workspace's."""

    contents: Mapping[str, bytes]
    """By path below `directory`."""
    directory: str = ""
    """Where they are in the folder; empty for the top."""
    is_project: bool = False
    """Commands and hooks name them by relative paths, so the workspace gets a copy of each."""


class Definition(NamedTuple):
    """An agent or subagent, whatever format it was read from."""

    name: str
    card: Card
    """For a subagent, the description is that of its tool."""
    prompt: Template
    """The system prompt, before the list of skills. References never see the server's secrets."""
    prompt_commands: tuple[str, ...] = ()
    """Shell commands whose output follows `prompt`."""
    model_alias: str | None = None
    """None is the parent's, or the deployment's model."""
    aliases_are_models: bool = True
    """Whether an alias that `model.aliases` lacks is sent as it is, or means the Agent's model."""
    model: FolderModel | None = None
    generation: Mapping[str, Any] = NOTHING
    """Sampling settings under their OpenAI names, plus `top_k` and `thinking_budget`."""
    limits: RunLimits = RunLimits()
    builtin_tools: tuple[str, ...] = ()
    """Names of the server's own tools that are on offer. Those that run a shell need allowShell."""
    gated_tools: frozenset[str] = frozenset()
    """Tools that would need a person's confirmation, and so are refused."""
    tool_selection: tuple[str, ...] | None = None
    """Names, with `*` for any run, of the built-in and MCP tools to keep. None keeps all."""
    tool_selection_place: tuple[str, int | None] | None = (".", None)
    """The path and line to blame when a live server lacks a selected tool. None lets that pass."""
    deny: tuple[ToolRule, ...] = ()
    """Like `ask`, they add to `spec.tools`, and hold in every subagent that this agent calls."""
    ask: tuple[ToolRule, ...] = ()
    files: FolderFiles | None = None
    commands: tuple[Command, ...] = ()
    skills: tuple[Skill, ...] = ()
    skill_argument: Literal["skill", "name"] = "skill"
    """What `read_skill_file` calls the argument that names the skill."""
    knowledge: Mapping[str, bytes] | None = None
    """By path below `knowledge/`. None offers no knowledge tools."""
    mcp_servers: tuple[McpServer, ...] = ()
    scripts: tuple[ScriptTool, ...] = ()
    subagents: tuple["Definition", ...] = ()
    """Each is a tool of its own, unless it `inherits`."""
    inherits: bool = False
    """It is a subagent that the tool `Agent` starts.

    It has the root agent's `files`, `commands`, `json_hooks`, MCP servers and subagents, besides
    any hooks and servers of its own.
    """
    other_names: tuple[str, ...] = ()
    """What `Agent` takes besides `name`."""
    remote_agents: tuple[RemoteAgent, ...] = ()
    schedules: tuple[Schedule, ...] = ()
    hooks: Mapping[HookEvent, tuple[str, ...]] = NOTHING
    hook_variable_prefix: str = ""
    """Each key of a hook's payload is also exported, upper-cased, behind this prefix."""
    directory_variables: Mapping[str, str] = NOTHING
    """Variables for commands that name a directory of the folder, by its relative path."""
    workspace_variables: Mapping[str, str] = NOTHING
    """Likewise for directories of the workspace, which are made at start."""
    default_variables: Mapping[str, str] = NOTHING
    """Values for commands and references, where the environment has none."""
    secret_variables: tuple[str, ...] = ()
    """Variables whose values are masked, whatever their names."""
    conversation_variables: tuple[str, ...] = ()
    """Variables that hold an id of the conversation, in `commands` and `json_hooks`."""
    program_directory: str | None = None
    """A directory of the folder that joins the PATH of commands."""
    json_hooks: tuple[JsonHook, ...] = ()

    def and_subagents(self) -> Iterator["Definition"]:
        yield self
        for child in self.subagents:
            yield from child.and_subagents()
