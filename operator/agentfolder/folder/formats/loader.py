"""The interface of a format's loader, and the steps that all loaders share."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.definition import Card, Definition
from agentfolder.folder.files import Directory
from agentfolder.folder.messages import listed, quoted
from agentfolder.folder.syntax.frontmatter import split_frontmatter
from agentfolder.folder.syntax.text import decode, is_blank


class LoadRequest(NamedTuple):
    """The argument of a format's `load`."""

    root: Directory
    context: LoadContext
    entry: str | None
    """Which agent to load, where the folder has several."""
    default_name: str
    """For an agent whose files hold no name."""


class LoadedAgent(NamedTuple):
    """The result of a format's `load`."""

    name: str = ""
    definition: Definition | None = None
    """As far as it could be read. It is dropped when there are errors."""


Loader = Callable[[LoadRequest], LoadedAgent]


def load_entry(
    request: LoadRequest,
    agents_path: str,
    names: Collection[str],
    load_one: Callable[[str], LoadedAgent],
) -> LoadedAgent:
    """Loads the agent that `entry` chooses, or the only one."""
    if request.entry is not None:
        return (
            load_one(request.entry) if check_entry(request, agents_path, names) else LoadedAgent()
        )
    agents = [load_one(name) for name in names]
    if len(agents) == 1:
        return agents[0]
    message = f"there are several agents ({listed(names)}); choose one with entry"
    request.context.at(agents_path).error(FolderCode.ENTRY_REQUIRED, None, message)
    return LoadedAgent()


def check_entry(request: LoadRequest, agents_path: str, names: Collection[str]) -> bool:
    if request.entry is None or request.entry in names:
        return True
    place = request.context.at(agents_path)
    fix = place.suggest(request.entry, names, f"the folder has {listed(names)}")
    place.error(
        FolderCode.ENTRY_NOT_FOUND, None, f"entry {quoted(request.entry)} is no agent; {fix}"
    )
    return False


def only_agent(request: LoadRequest, loaded: LoadedAgent) -> LoadedAgent:
    """Checks that `entry`, if it is given, names the one agent of the folder."""
    if request.entry is not None and loaded.name == request.default_name:
        request.context.depends_on_name = True
    if loaded.name:
        check_entry(request, ".", [loaded.name])
    return loaded


def plain_card(name: str) -> Card:
    """The card for a format with no description. It is public, so it takes none from the prompt."""
    return Card(name, f"The {name} agent.")


def report_empty_prompt(
    file: FileContext, line: int | None = None, *, is_optional: bool = False
) -> None:
    message = "the prompt is empty; restore it, or write what the agent should do"
    message += ", or remove the file if the agent needs no instructions" * is_optional
    file.error_unless_snapshot(FolderCode.EMPTY_PROMPT, line, message)


def read_plain_prompt(file: FileContext, content: bytes) -> str:
    """A file that is all prompt, any frontmatter included."""
    text = decode(file, content)
    if text is not None and is_blank(split_frontmatter(text)[1]):
        report_empty_prompt(file)
    return (text or "").strip()


def warn_of_empty_skill(file: FileContext, body: str) -> None:
    if is_blank(body):
        message = "the skill has no instructions; write them below the frontmatter"
        file.warn(FolderCode.EMPTY_PROMPT, None, message)


def rename_or_add(found: str | None) -> str:
    return f"rename {quoted(found)} to exactly that (case counts)" if found else "add it"


def report_missing(
    context: LoadContext, directory: Directory, wanted: str, found: str | None
) -> None:
    message = f"{wanted} is missing; {rename_or_add(found)}"
    context.at(directory.path).error(FolderCode.FILE_MISSING, None, message)


def warn_of_no_agent(
    context: LoadContext, directory: Directory, wanted: str, found: str | None
) -> None:
    """Warns that one of several agents' directories is skipped, as it lacks `wanted`."""
    message = f"ignored, as it has no {wanted}; {rename_or_add(found)}"
    context.at(directory.path).warn(FolderCode.FILE_IGNORED, None, message)


def warn_of_misspelling(context: LoadContext, directory: Directory, wanted: str) -> None:
    """Warns of a misspelling of an optional file, which would otherwise go unnoticed."""
    found = directory.similar_file(wanted)
    if found and found != wanted:
        message = f"{quoted(found)} is ignored; rename it to exactly {wanted} (case counts)"
        context.at(directory.path_of(found)).warn(FolderCode.FILE_IGNORED, None, message)


def warn_of_misnamed_markdown(context: LoadContext, directory: Directory) -> None:
    for name in directory.misnamed(".md"):
        message = f"{quoted(name)} is ignored; end its name in exactly .md"
        context.at(directory.path_of(name)).warn(FolderCode.FILE_IGNORED, None, message)
