"""Checks of what later versions of adam added: more keys, `commands/` and `modes/`.

Neither runtime is sure to act on these.
"""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.names import (
    AGENT_NAME,
    AGENT_NAME_RULE,
    entries_of,
    is_markdown_file,
)
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument, read_document
from agentfolder.folder.syntax.nodes import NodeKind

LATER_KEYS = (
    *("tools_loading", "models", "reasoning_effort", "model_preset", "model_fallback"),
    *("si_memory", "retry", "plugins", "references", "session", "files"),
)
_MAX_REFERENCES = 16
_MAX_COMMANDS = 50
_MAX_MODES = 16
_MAX_FILE_KIB = 40
_MAX_COMMAND_BODY_KIB = 32


def note_later_feature(
    file: FileContext, line: int | None, what: str, *, implemented: bool = False
) -> None:
    """Warns for each runtime that may ignore a feature. `implemented` means the built-in has it."""
    file.adam_may_differ(line, f"{what} works only in later versions of the adam image")
    if not implemented:
        file.no_effect(line, what)


def note_later_keys(fields: Fields, *keys: str, implemented: bool = False) -> None:
    for key in keys:
        if key in fields:
            note_later_feature(
                fields.file, fields.line(key), fields.label(key), implemented=implemented
            )


def warn_of_reserved(file: FileContext, line: int | None, name: str) -> None:
    message = f"later versions of adam reserve the name {quoted(name)}; choose another"
    file.warn(FolderCode.RESERVED_NAME, line, message)


def check_later_keys(fields: Fields) -> None:
    note_later_keys(fields, *LATER_KEYS)
    fields.boolean("files")
    if fields.word("tools_loading") not in (None, "eager", "lazy", "searchable"):
        fields.error(FolderCode.INVALID_VALUE, "tools_loading", "must be eager, lazy or searchable")
    if _entry_count(fields, "references") > _MAX_REFERENCES:
        fields.error(FolderCode.INVALID_VALUE, "references", f"is too long; keep {_MAX_REFERENCES}")
    if _entry_count(fields, "plugins"):
        fields.file.adam_refuses(
            fields.line("plugins"), "the adam image does not start with plugins"
        )


def check_commands(context: LoadContext, directory: Directory) -> None:
    for document in _documents(context, directory, _MAX_COMMANDS):
        file, (body, line) = document.fields.file, document.body
        _check_length(document.fields, "argument-hint", 100)
        if not body:
            file.error(
                FolderCode.EMPTY_PROMPT, line, "the command's body is empty; write its prompt"
            )
        if len(body.encode()) > _MAX_COMMAND_BODY_KIB * 1024:
            message = f"the command's body is over {_MAX_COMMAND_BODY_KIB} KiB; shorten it"
            file.error(FolderCode.FILE_TOO_LARGE, line, message)
        if (shell := body.find("!`")) >= 0:
            message = "a command cannot run a shell; remove the ! before the backtick"
            file.error(FolderCode.SHELL_IN_COMMAND, line + body.count("\n", 0, shell), message)


def check_modes(context: LoadContext, directory: Directory) -> None:
    modes = [document.fields for document in _documents(context, directory, _MAX_MODES)]
    for fields in modes:
        _check_length(fields, "title", 60)
        fields.names("tools")
        if "permission" in fields:
            fields.error(
                FolderCode.MISPLACED_KEY, "permission", "is not allowed in a mode; use tools"
            )
    defaults = [fields for fields in modes if fields.boolean("default")]
    for fields in defaults[1:]:
        fields.error(FolderCode.INVALID_VALUE, "default", "is true in another mode too; keep one")
    all_read = len(modes) == len(_files(directory)) and not any(
        m.is_wrong("default") for m in modes
    )
    if modes and all_read and not defaults:
        message = "no mode is the default; set default: true in one"
        context.at(directory.path).error(FolderCode.MISSING_KEY, None, message)


def _files(directory: Directory) -> list[str]:
    return [name for name in entries_of(directory) if is_markdown_file(directory, name)]


def _documents(context: LoadContext, directory: Directory, most: int) -> list[MarkdownDocument]:
    """The files of `commands/` or `modes/`, checked for what the two have in common."""
    names = _files(directory)
    if names:
        note_later_feature(context.at(directory.path), None, "this directory")
    if len(names) > most:
        message = f"there are {len(names)} files; keep at most {most}"
        context.at(directory.path).error(FolderCode.INVALID_VALUE, None, message)
    documents = []
    for name in names:
        file = context.at(directory.path_of(name))
        if not AGENT_NAME.fullmatch(name.removesuffix(".md")):
            file.error(
                FolderCode.INVALID_NAME, None, f"the file's name is invalid; {AGENT_NAME_RULE}"
            )
        if len(directory.files[name]) > _MAX_FILE_KIB * 1024:
            file.error(
                FolderCode.FILE_TOO_LARGE, None, f"the file is over {_MAX_FILE_KIB} KiB; shorten it"
            )
        elif document := read_document(file, directory.files[name]):
            document.fields.required_text("description", document.near_miss or "say what it does")
            _check_length(document.fields, "description", 200)
            documents.append(document)
    return documents


def _check_length(fields: Fields, key: str, most: int) -> None:
    if (node := fields.value(key)) and len(node.text.strip()) > most:
        fields.error(FolderCode.INVALID_VALUE, key, f"is over {most} characters; shorten it")


def _entry_count(fields: Fields, key: str) -> int:
    node = fields.value(key)
    if node is None or node.is_scalar:
        return 0
    return len(node.items if node.kind is NodeKind.LIST else node.entries)
