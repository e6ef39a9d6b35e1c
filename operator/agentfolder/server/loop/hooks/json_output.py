"""What the exit codes and the output of JSON hooks decide."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from agentfolder.folder.definition import JsonHookEvent as Event
from agentfolder.server.loop.hooks.moments import HookResult
from agentfolder.server.loop.hooks.text_hooks import BLOCK
from agentfolder.server.redaction import Redactor
from agentfolder.server.shell import ShellResult
from agentfolder.server.tools import storable
from agentfolder.typedefs import Json

MAX_TEXT_CHARACTERS = 10_000
_PLAIN_OUTPUT_COUNTS = (Event.SESSION_START, Event.USER_PROMPT_SUBMIT, Event.USER_PROMPT_EXPANSION)
_CANNOT_BLOCK = (Event.SESSION_START, Event.SUBAGENT_START, Event.POST_COMPACT, Event.STOP_FAILURE)
_AFTER_TOOL = (Event.POST_TOOL_USE, Event.POST_TOOL_USE_FAILURE)
_AFTER_ANSWER = (Event.STOP, Event.SUBAGENT_STOP)


class _Answer(NamedTuple):
    """What one hook said."""

    reason: str | None
    """Why it blocks. None if it does not."""
    context: str
    output: Json
    specific: Json


def decision(event: Event, results: Sequence[ShellResult], redact: Redactor) -> HookResult:
    """The decision of all hooks of an event. The strictest wins."""

    def shown(texts: Iterable[object]) -> str:
        kept = (redact(text).strip() for text in texts if isinstance(text, str))
        return storable("\n".join(text[:MAX_TEXT_CHARACTERS] for text in kept if text))

    answers = [_answer(event, result) for result in results]
    decided = HookResult(notice=shown(each.output.get("systemMessage") for each in answers))
    if ending := [each.output for each in answers if each.output.get("continue") is False]:
        # After an answer, ending the run only means that no hook makes it go on.
        reason = shown(each.get("stopReason") for each in ending) or "A hook ended the run."
        changes: Json = {} if event in _AFTER_ANSWER else {"ends_run": True, "text": reason}
        return decided.model_copy(update=changes)
    reasons = [a.reason for a in answers if a.reason is not None and event not in _CANNOT_BLOCK]
    context = shown(each.context for each in answers)
    if event in _AFTER_TOOL:
        replaced = _last(answers, "updatedToolOutput", "updatedMCPToolOutput")
        texts = (_output_text(replaced, redact), shown(reasons), context)
        changes = {"blocked": replaced is not None, "text": "\n\n".join(filter(None, texts))}
    elif reasons:
        changes = {"blocked": True, "text": shown(reasons) or _default_reason(event)}
    elif event is Event.PRE_TOOL_USE:
        changes = {"note": context, "asks": shown(map(_reason_to_ask, answers))}
        if isinstance(updated := _last(answers, "updatedInput"), dict):
            text = json.dumps(updated, ensure_ascii=False)
            changes |= {"arguments": redact(text), "masked": redact.references(text)}
    else:
        changes = {"text": "" if event in _AFTER_ANSWER else context}
    return decided.model_copy(update=changes)


def _answer(event: Event, result: ShellResult) -> _Answer:
    output = _json_in(result.stdout)
    specific = (output or {}).get("hookSpecificOutput")
    specific = specific if isinstance(specific, dict) else {}
    context = str(specific.get("additionalContext") or "")
    if output is None and result.exit_code == 0 and event in _PLAIN_OUTPUT_COUNTS:
        context = result.stdout
    output = output or {}
    stated = str(specific.get("permissionDecisionReason") or output.get("reason") or "")
    if result.exit_code == BLOCK:
        return _Answer(result.stderr.strip() or stated, context, output, specific)
    denies = event is Event.PRE_TOOL_USE and specific.get("permissionDecision") == "deny"
    blocks = denies or output.get("decision") == "block"
    return _Answer(stated if blocks else None, context, output, specific)


def _json_in(stdout: str) -> Json | None:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(stdout), dict):
            return value
    return None


def _reason_to_ask(answer: _Answer) -> str:
    if answer.specific.get("permissionDecision") not in ("ask", "defer"):
        return ""
    return (
        str(answer.specific.get("permissionDecisionReason") or "").strip()
        or "A hook asks for this."
    )


def _last(answers: Sequence[_Answer], *keys: str) -> object:
    values = (each.specific.get(key) for each in reversed(answers) for key in keys)
    return next((value for value in values if value is not None), None)


def _output_text(output: object, redact: Redactor) -> str:
    if output is None:
        return ""
    output = redact.within(output)
    return storable(output if isinstance(output, str) else json.dumps(output, ensure_ascii=False))


def _default_reason(event: Event) -> str:
    """The reason for a block that gives none. Only a turn that goes on needs one."""
    return "A hook asks you to go on." if event in _AFTER_ANSWER else ""
