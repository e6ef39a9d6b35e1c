"""An agent's directory, and those of its subagents within it."""

from collections.abc import Iterator

from agentfolder.folder.checks.file_kinds import FileKind, is_repository_file, kind_of
from agentfolder.folder.checks.ignored_files import Layout
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import Card, Definition, RemoteAgent
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.frontmatter import (
    AgentFrontmatter,
    check_model_alias,
    read_frontmatter,
)
from agentfolder.folder.formats.adam.later_versions import (
    check_commands,
    check_modes,
    warn_of_reserved,
)
from agentfolder.folder.formats.adam.mcp import read_servers
from agentfolder.folder.formats.adam.names import (
    AGENT_NAME,
    AGENT_NAME_RULE,
    entries_of,
    is_markdown_file,
)
from agentfolder.folder.formats.adam.prompt import read_prompt
from agentfolder.folder.formats.adam.remote import read_remote
from agentfolder.folder.formats.adam.skills import read_skills, select_skills, skill_tools
from agentfolder.folder.formats.adam.tools import BUILTIN_TOOLS, select_tools
from agentfolder.folder.formats.agent_files import INSTRUCTIONS, has_claude_code_files
from agentfolder.folder.formats.loader import LoadedAgent, report_missing, warn_of_misnamed_markdown
from agentfolder.folder.messages import listed, quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument, read_document
from agentfolder.folder.syntax.templates import literal

_FILES = (INSTRUCTIONS, "mcp.json")
_DIRECTORIES = ("instructions", "skills", "subagents")
_ROOT_DIRECTORIES = ("schedules", "commands", "modes")
_RESERVED_AT_ROOT = {f"subagent_{verb}" for verb in ("start", "send", "read", "close", "list")}

LAYOUT = Layout(
    "adam",
    {
        FileKind.PROMPT: "instructions.md and instructions/<name>.md",
        FileKind.SERVERS: "mcp.json",
        FileKind.SKILLS: "skills/<name>.md or skills/<name>/SKILL.md",
        FileKind.SUBAGENTS: "subagents/<name>.md or subagents/<name>/instructions.md",
        FileKind.SCHEDULES: "schedules/<name>.md",
        FileKind.OTHER: "beside a skills/<name>/SKILL.md",
    },
)


def load_root(
    context: LoadContext, directory: Directory, directory_name: str | None = None
) -> LoadedAgent:
    """Loads the root agent. In `agents/<name>/`, `directory_name` is its name."""
    _check_entries(context, directory, is_root=True)
    check_commands(context, directory.below("commands"))
    check_modes(context, directory.below("modes"))
    name, definition = "", None
    if document := _instructions(context, directory):
        name = _root_name(document.fields, directory_name)
        frontmatter = read_frontmatter(document.fields)
        card = _card(document.fields, frontmatter, name)
        for key in ("a2a", "auth"):
            if key in document.fields:
                document.fields.error(
                    FolderCode.MISPLACED_KEY, key, "is only for a subagent; remove it"
                )
        definition = _definition(document, frontmatter, directory, name, card, is_root=True)
    else:
        _check_without_instructions(context, directory)
    if found := directory.directories.get("schedules"):
        from agentfolder.folder.formats.adam.schedules import read_schedules  # most have none

        schedules = read_schedules(context, found, name)
        definition = definition and definition._replace(schedules=schedules)
    return LoadedAgent(name, definition)


def _check_entries(context: LoadContext, directory: Directory, *, is_root: bool) -> None:
    directories = _DIRECTORIES + _ROOT_DIRECTORIES * is_root
    context.used_files.agent_directories.add(directory.path)
    for name in directories:
        warn_of_misnamed_markdown(context, directory.below(name))
    misspelt = directory.similar_file(INSTRUCTIONS)  # the error for the missing file names it
    for name in entries_of(directory):
        is_file = name in directory.files
        if name in (_FILES if is_file else directories) or name == misspelt:
            continue
        if is_file and is_repository_file(name):
            continue
        inside = [path for path, _ in directory.below(name).walk()]
        entry = context.at(directory.path_of(name))
        if name in _FILES or name in directories:
            fix = f"it must be a {'directory' if is_file else 'file'}"
        elif name in _ROOT_DIRECTORIES:
            fix = "only the root agent has it, so move it there"
        else:
            kind = kind_of(f"{name}/{inside[0]}" if inside else name)
            may_remove = not has_claude_code_files(directory)
            fix = LAYOUT.explain(kind, may_remove=may_remove) if kind else "move or remove it"
            fix = entry.suggest(name, (*_FILES, *directories), fix)
        contents = f", with {listed(inside)}" if inside else ""
        entry.warn(FolderCode.FILE_IGNORED, None, f"{quoted(name)} is ignored{contents}; {fix}")


def _instructions(context: LoadContext, directory: Directory) -> MarkdownDocument | None:
    if INSTRUCTIONS not in directory.files:
        report_missing(context, directory, INSTRUCTIONS, directory.similar_file(INSTRUCTIONS))
        return None
    return _agent_file(context, directory, INSTRUCTIONS)


def _agent_file(context: LoadContext, directory: Directory, name: str) -> MarkdownDocument | None:
    file = context.at(directory.path_of(name))
    document = read_document(file, directory.files[name])
    if document and document.near_miss:
        message = f"the agent has no name or description: {document.near_miss}"
        file.error(FolderCode.INVALID_FRONTMATTER, 1, message)
        return None
    return document


def _check_without_instructions(context: LoadContext, directory: Directory) -> None:
    """Checks the files beside an unreadable `instructions.md`, which have their own findings."""
    read_servers(context, directory)
    read_skills(context, directory.below("skills"))
    _subagents(context, directory.below("subagents"), set(), of_root=False)


def _root_name(fields: Fields, directory_name: str | None) -> str:
    if directory_name is None:
        name = fields.required_text("name", "set it in frontmatter, between two lines of ---")
    else:
        name = directory_name
        if (fields.text("name") or name).strip() != name:
            message = f"differs from the directory's name; set it to {quoted(name)}"
            fields.error(FolderCode.NAME_MISMATCH, "name", message)
    if name and not AGENT_NAME.fullmatch(name):
        message = f"invalid agent name {quoted(name)}; {AGENT_NAME_RULE}"
        fields.file.error(FolderCode.INVALID_NAME, fields.line("name"), message)
        return ""
    return name


def _card(fields: Fields, frontmatter: AgentFrontmatter, name: str) -> Card:
    source = frontmatter.card if "description" in frontmatter.card else fields
    if source is not fields or fields.is_wrong("card"):
        fields.text("description")
    description = ""
    if not fields.is_wrong("card"):
        description = source.required_text("description", "the agent's card needs one")
    return Card(frontmatter.card.word("name") or name, description, frontmatter.card_skills)


def _definition(
    document: MarkdownDocument,
    frontmatter: AgentFrontmatter,
    directory: Directory,
    name: str,
    card: Card,
    *,
    is_root: bool,
) -> Definition:
    fields = document.fields
    file, context = fields.file, fields.file.context
    check_model_alias(fields, frontmatter.model)
    parts = directory.below("instructions")
    prompt = read_prompt(
        file, document.body, parts, frontmatter.variables, body_required=not is_root
    )
    servers = read_servers(context, directory)
    tools = select_tools(fields, frontmatter.tools, servers, is_root=is_root)
    skills = select_skills(
        file,
        read_skills(context, directory.below("skills")),
        frontmatter.skills,
        frontmatter.preload_skills,
    )
    taken = set() if fields.is_wrong("tools") else skill_tools(skills) | tools.names
    subagents = _subagents(context, directory.below("subagents"), taken, of_root=is_root)
    return Definition(
        name,
        card,
        literal(prompt),
        model_alias=frontmatter.model,
        limits=frontmatter.limits,
        builtin_tools=tuple(tool for tool in BUILTIN_TOOLS if tool in tools.names),
        tool_selection=tools.patterns,
        tool_selection_place=(file.path, fields.line("tools")),
        skills=skills,
        mcp_servers=servers.valid,
        subagents=tuple(agent for agent in subagents if isinstance(agent, Definition)),
        remote_agents=tuple(agent for agent in subagents if isinstance(agent, RemoteAgent)),
    )


def _subagents(
    context: LoadContext, subagents_directory: Directory, parent_tools: set[str], *, of_root: bool
) -> list[Definition | RemoteAgent]:
    agents: dict[str, Definition | RemoteAgent] = {}
    for document, path_name, directory in _subagent_documents(context, subagents_directory):
        file, line = document.fields.file, document.fields.node.key_lines.get("name")
        agent = _subagent(document, path_name, directory)
        if agent.name in agents or agent.name in parent_tools:
            other = "another subagent" if agent.name in agents else "a tool of its parent"
            message = f"subagent {quoted(agent.name)} has the name of {other}; rename it"
            file.error(FolderCode.DUPLICATE_NAME, line, message)
        elif agent.name.startswith("load__") or (of_root and agent.name in _RESERVED_AT_ROOT):
            warn_of_reserved(file, line, agent.name)
        agents[agent.name] = agent
        file.defines(ContentKind.SUBAGENT, agent.name)
    return list(agents.values())


def _subagent_documents(
    context: LoadContext, subagents_directory: Directory
) -> Iterator[tuple[MarkdownDocument, str, Directory | None]]:
    """Each readable subagent, with the name that its path gives and any directory of its own."""
    for entry in entries_of(subagents_directory):
        if directory := subagents_directory.directories.get(entry):
            _check_entries(context, directory, is_root=False)
            if document := _instructions(context, directory):
                yield document, entry, directory
            else:
                _check_without_instructions(context, directory)
        elif is_markdown_file(subagents_directory, entry) and (
            document := _agent_file(context, subagents_directory, entry)
        ):
            yield document, entry.removesuffix(".md").removesuffix(".agent"), None


def _subagent(
    document: MarkdownDocument, path_name: str, directory: Directory | None
) -> Definition | RemoteAgent:
    fields = document.fields
    name = _subagent_name(fields, path_name)
    description = fields.required_text("description", "say when its parent should call it")
    frontmatter = read_frontmatter(fields)
    if "card" in fields:
        fields.warn(FolderCode.MISPLACED_KEY, "card", "is ignored in a subagent; remove it")
    if "a2a" in fields:
        if directory:
            message = "is only for a flat subagent; move this file to subagents/<name>.md"
            fields.error(FolderCode.MISPLACED_KEY, "a2a", message)
        return read_remote(document, frontmatter, name, description)
    if "auth" in fields:
        fields.error(FolderCode.MISPLACED_KEY, "auth", 'needs "a2a"; add that, or remove this')
    card = Card(name, description)
    return _definition(document, frontmatter, directory or Directory(), name, card, is_root=False)


def _subagent_name(fields: Fields, path_name: str) -> str:
    given = fields.text("name")
    if given is not None and AGENT_NAME.fullmatch(given.strip()):
        return given.strip()
    name, line = path_name.lower(), fields.node.key_lines.get("name")
    invalid = f"invalid subagent name {quoted(path_name if given is None else given)}"
    if not AGENT_NAME.fullmatch(name):
        fields.file.error(FolderCode.INVALID_NAME, line, f"{invalid}; {AGENT_NAME_RULE}")
    elif given is not None or name != path_name:
        message = f"{invalid}, so {quoted(name)} is used; {AGENT_NAME_RULE}"
        fields.file.warn(FolderCode.INVALID_NAME, line, message)
    return name
