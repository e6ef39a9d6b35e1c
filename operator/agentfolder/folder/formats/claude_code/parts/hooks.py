"""Hooks, wherever they stand: in settings, `hooks.json`, a manifest or frontmatter."""

import math
import re
from collections.abc import Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import JsonHook, JsonHookEvent
from agentfolder.folder.formats.claude_code.parts.placeholders import hook_template
from agentfolder.folder.formats.claude_code.parts.programs import check_hook
from agentfolder.folder.formats.claude_code.parts.scope import (
    Scope,
    compile_uncached,
    flag,
    misspelt,
    strict_fields,
    warn_of_no_effect,
)
from agentfolder.folder.formats.claude_code.parts.tool_rules import read_rules
from agentfolder.folder.formats.claude_code.parts.tools import BUILTIN_TOOLS, KNOWN_TOOLS
from agentfolder.folder.messages import did_you_mean, quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.markdown import Body
from agentfolder.folder.syntax.nodes import NodeKind

_EVENTS = {event.value: event for event in JsonHookEvent}
_OTHER_EVENTS = (
    *("SessionEnd", "Setup", "Notification", "MessageDisplay", "PermissionRequest"),
    *("PermissionDenied", "PostToolBatch", "InstructionsLoaded", "ConfigChange", "CwdChanged"),
    *("DirectoryAdded", "FileChanged", "WorktreeCreate", "WorktreeRemove", "TaskCreated"),
    *("TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult"),
)
EVENT_NAMES = (*_EVENTS, *_OTHER_EVENTS)
_TOOL_EVENTS = (
    JsonHookEvent.PRE_TOOL_USE,
    JsonHookEvent.POST_TOOL_USE,
    JsonHookEvent.POST_TOOL_USE_FAILURE,
)
_WITHOUT_MATCHER = (JsonHookEvent.USER_PROMPT_SUBMIT, JsonHookEvent.STOP)
_OTHER_TYPES = ("http", "mcp_tool", "prompt", "agent")
_HANDLER_KEYS = ("type", "command", "args", "timeout", "if", "async", "shell", "once")
_EXACT_NAMES = re.compile(r"[A-Za-z0-9_ ,|-]+")
_VALUES_PER_PATTERN_CHARACTER = 20  # compiling is slow


def read_hooks_file(scope: Scope, top: Fields) -> list[JsonHook]:
    """The hooks of an object that has its events under `hooks`, or at the top."""
    warn_of_no_effect(top, ("modules",))
    if "hooks" not in top:
        others = ("description", "$schema", "modules", "hooks")
        return [hook for name in top if name not in others for hook in _of_event(scope, top, name)]
    report_misplaced_events(top)
    return read_hooks(scope, top)


def read_hooks(scope: Scope, owner: Fields) -> list[JsonHook]:
    """The hooks under the key `hooks`."""
    node = owner.value("hooks")
    if node is None or (node.kind is NodeKind.LIST and not node.items):
        return []
    if not scope.runs_hooks:
        message = 'are not run, as the settings have "disableAllHooks"; remove one of the two'
        owner.warn(FolderCode.NO_EFFECT, "hooks", message)
        return []
    events = owner.section("hooks")
    return [hook for name in events for hook in _of_event(scope, events, name)]


def read_frontmatter_hooks(scope: Scope, fields: Fields) -> list[JsonHook]:
    """Other tools give the key other meanings, so it has errors only where it names an event."""
    if (node := fields.value("hooks")) is None:
        return []
    is_map = node.kind is NodeKind.MAP
    if is_map or any(event in node.text for event in _EVENTS):
        fields = strict_fields(fields)
    return read_hooks(scope, fields)


def report_misplaced_events(top: Fields) -> None:
    for key in top:
        if key in _EVENTS:
            top.error(FolderCode.MISPLACED_KEY, key, 'is never run here; move it into "hooks"')


def _of_event(scope: Scope, events: Fields, name: str) -> Iterator[JsonHook]:
    if name not in _EVENTS:
        _report_other_event(events, name)
        return
    for group in events.sections(name):
        if "hooks" not in group:
            fix = 'write {"matcher": ..., "hooks": [{"type": "command", "command": ...}]}'
            group.error(FolderCode.MISSING_KEY, "hooks", f"is missing, so nothing is run; {fix}")
            continue
        _warn_of_slips(group, ("matcher", "hooks"))
        matcher = _matcher(group, _EVENTS[name])
        for handler in group.sections("hooks") if matcher is not None else ():
            if _is_run(handler, _EVENTS[name]) and (hook := _hook(scope, handler, _EVENTS[name])):
                yield hook._replace(matcher=matcher or "")


def _report_other_event(events: Fields, name: str) -> None:
    line, file = events.line(name), events.file
    if name in _OTHER_EVENTS:
        message = f"the {name} hooks are not run, as this server has no such event"
        file.warn(FolderCode.NO_EFFECT, line, f"{message}; the agent runs without them")
    elif meant := misspelt(file, name, EVENT_NAMES):
        message = f"there is no event {quoted(name)}; {did_you_mean(meant)}"
        (file.error if meant in _EVENTS else file.warn)(FolderCode.UNKNOWN_KEY, line, message)
    elif not name.startswith(("_", "$", "/")):  # how people write comments in JSON
        message = f"there is no event {quoted(name)}, so it is ignored; use one such as PreToolUse"
        file.warn(FolderCode.UNKNOWN_KEY, line, message)


def _warn_of_slips(fields: Fields, known: tuple[str, ...]) -> None:
    for key in fields:
        meant = None if key in (*known, "id") else misspelt(fields.file, key, known)
        if meant and meant not in fields:
            fields.unknown(key, [meant])


def _matcher(group: Fields, event: JsonHookEvent) -> str | None:
    """As a Python regular expression. None if it is unusable."""
    text = (group.text("matcher") or "").strip()
    if group.is_wrong("matcher"):
        return None
    if text in ("", "*") or event in _WITHOUT_MATCHER:
        return ""
    if not _EXACT_NAMES.fullmatch(text):
        return _pattern(group, event, text)
    if not group.file.spend_budget(group.line("matcher"), text.count("|") + text.count(",")):
        return None
    names = [name.strip() for name in re.split("[,|]", text) if name.strip()]
    if event in _TOOL_EVENTS:
        _warn_of_unknown_tools(group, names)
        names += ["Agent"] * ("Task" in names)
    return f"^(?:{'|'.join(dict.fromkeys(names))})$"


def _warn_of_unknown_tools(group: Fields, names: list[str]) -> None:
    for name in names:
        if name.startswith("mcp__") and name.count("__") == 1:
            fix = "add __.* to match a server's tools"
        elif name not in KNOWN_TOOLS and (meant := misspelt(group.file, name, BUILTIN_TOOLS)):
            fix = did_you_mean(meant)
        else:
            continue
        group.warn(FolderCode.UNKNOWN_TOOL, "matcher", f"names no tool with {quoted(name)}; {fix}")


def _pattern(group: Fields, event: JsonHookEvent, text: str) -> str | None:
    if not group.file.spend_budget(
        group.line("matcher"), len(text) * _VALUES_PER_PATTERN_CHARACTER
    ):
        return None
    pattern = re.sub(r"\(\?<(?=[A-Za-z_])", "(?P<", text)  # JavaScript's named group
    if event in _TOOL_EVENTS and re.search(r"\bTask\b", text):
        pattern += "|^Agent$"
    try:
        compile_uncached(pattern)
    except (re.error, RecursionError, OverflowError, ValueError):
        report = group.error if event is JsonHookEvent.PRE_TOOL_USE else group.warn
        message = (
            "is no regular expression, so its hooks would never run; write one like Edit|Write"
        )
        report(FolderCode.INVALID_VALUE, "matcher", message)
        return None
    if event in _TOOL_EVENTS and re.match(rf"({'|'.join(BUILTIN_TOOLS)})(\((?!\?)|:| *=)", text):
        message = 'is compared with the tool\'s name alone; put a rule for its arguments in "if"'
        group.warn(FolderCode.INVALID_VALUE, "matcher", message)
    return pattern


def _is_run(handler: Fields, event: JsonHookEvent) -> bool:
    """Whether this server runs such a hook. If not, it says why."""
    kind = handler.text("type") or "command"
    background = [
        key
        for key in ("async", "asyncRewake")
        if flag(handler, key, default=False, if_unclear=False)
    ]
    if kind in _OTHER_TYPES:
        key, cause = "type", f"only hooks of type command are run, not {kind}"
    elif kind != "command":
        handler.error(FolderCode.INVALID_VALUE, "type", 'is no type of hook; write "command"')
        return False
    elif background:
        key, cause = background[0], f'hooks never run in the background; remove "{background[0]}"'
    elif handler.text("shell") == "powershell":
        key, cause = "shell", "there is no PowerShell; write it for sh"
    elif "if" in handler and event not in _TOOL_EVENTS:
        key, cause = "if", '"if" matches only tool calls; remove it'
    else:
        return True
    message = f"this {event} hook is not run, as {cause}"
    handler.file.warn(FolderCode.NO_EFFECT, handler.line(key), message)
    return False


def _hook(scope: Scope, handler: Fields, event: JsonHookEvent) -> JsonHook | None:
    _warn_of_slips(handler, _HANDLER_KEYS)
    warn_of_no_effect(handler, ("once",))
    file, line = handler.file, handler.line("command")
    if not (command := handler.required_text("command", "write what the hook runs")):
        return None
    args = handler.texts("args")
    words = [Body(*word) for word in (LocatedText(command, line), *(args or ()))]
    if any("\0" in word.text for word in words):
        handler.error(FolderCode.INVALID_VALUE, "command", "has a NUL character; remove it")
        return None
    check_hook(scope, file, line, [word.text for word in words], in_shell=args is None)
    program, *arguments = (hook_template(scope, file, w, in_shell=args is None) for w in words)
    condition = [LocatedText(text, handler.line("if"))] if (text := handler.text("if")) else []
    file.needs_permission(Permission.SHELL, line, f"a {event} hook runs a command")
    file.defines(ContentKind.HOOK, event.value)
    return JsonHook(
        event,
        file.path,
        line,
        program,
        None if args is None else tuple(arguments),
        conditions=read_rules(scope, file, condition),
        timeout_seconds=_timeout(handler, event),
    )


def _timeout(handler: Fields, event: JsonHookEvent) -> float:
    default = 30 if event is JsonHookEvent.USER_PROMPT_SUBMIT else 600
    if (node := handler.value("timeout")) is None:
        return default
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", node.text) and 0 < float(node.text) < math.inf:
        return float(node.text)
    message = f"is taken as {default}; write a number of seconds above 0"
    handler.warn(FolderCode.INVALID_VALUE, "timeout", message)
    return default
