"""Run the hooks of one turn, each moment's as one step of the run."""

import asyncio
import json
import logging
import re
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from agentfolder.folder.definition import HookEvent, JsonHook, JsonHookEvent
from agentfolder.server.conversation import Message, ToolCall
from agentfolder.server.loop.errors import EndedByHookError
from agentfolder.server.loop.hooks import moments
from agentfolder.server.loop.hooks.command_line import hook_words
from agentfolder.server.loop.hooks.json_input import HookInput, hook_input, transcript
from agentfolder.server.loop.hooks.json_output import decision
from agentfolder.server.loop.hooks.moments import HookResult
from agentfolder.server.loop.hooks.text_hooks import BLOCK, failure_of, may_run, text_input
from agentfolder.server.loop.model_calls import ModelCalls
from agentfolder.server.loop.rules.effects import with_absolute_paths
from agentfolder.server.loop.rules.matching import RuleMatcher
from agentfolder.server.loop.scope import TurnScope
from agentfolder.server.models import ModelError
from agentfolder.server.runs.events import TextWritten, new_id
from agentfolder.server.shell import ShellResult, run_shell
from agentfolder.server.tools.schemas.aliases import spellings
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)

MAX_JSON_FOLLOW_UPS = 8
MAX_MATCHED_CHARACTERS = 256


class TurnHooks:
    """Fires the hooks that hold in a turn, of both kinds: with plain text, and with JSON."""

    def __init__(
        self, scope: TurnScope, calls: ModelCalls, messages: Sequence[Message], step_prefix: str
    ) -> None:
        """`messages` is the turn's own list, which a transcript shows as it then stands."""
        self._scope = scope
        self._agent = scope.agent
        self._run = calls.run
        self._execution = calls.deps.execution
        self._messages = messages
        self._step_prefix = step_prefix

    async def fire(self, position: str, moment: moments.Moment) -> HookResult:
        """What the hooks of a moment decide. Raises EndedByHookError."""
        step = f"{self._step_prefix}{position}"
        if self._agent.definition.hooks:
            return await self._fire_text_hooks(step, moment)
        if not (event := self._json_input(moment)) or not self._has_hooks_for(event):
            return HookResult()
        work = partial(self._run_json_hooks, event, moment)
        result = await self._run.step(f"{step}:{event.event}", HookResult, work)
        if result.ends_run:
            raise EndedByHookError(result.text)
        if isinstance(moment, moments.AfterAnswer) and moment.follow_ups >= MAX_JSON_FOLLOW_UPS:
            return HookResult()
        return result

    async def may_retry(self, error: ModelError) -> bool:
        """Whether a failed call of the model is tried again: not if a hook has dealt with it."""
        payload = {"model": self._scope.model, "error": str(error), "error_type": error.kind}
        session = self._run.record.row.context_id
        hook = await self._agent.hooks.fire(HookEvent.TURN_ERROR, session, **payload)
        return not hook.all_succeeded

    async def report_failure(self, position: str, error: ModelError) -> None:
        """Tell JSON hooks that the model has failed for good. They decide nothing."""
        if self._scope.hooks:
            with suppress(EndedByHookError):
                await self.fire(position, moments.ModelFailure(error))

    async def _fire_text_hooks(self, step: str, moment: moments.Moment) -> HookResult:
        definition = self._agent.definition
        text = text_input(moment, definition.name, self._scope.model)
        if text is None or not definition.hooks.get(text[0]):
            return HookResult()
        event, payload = text
        work = partial(self._agent.hooks.fire, event, self._run.record.row.context_id, **payload)
        return await self._run.step(f"{step}:{event}", HookResult, work)

    def _json_input(self, moment: moments.Moment) -> HookInput | None:
        subagent = self._agent.definition.name if self._scope.depth else None
        return hook_input(moment, subagent, self._tool_input) if self._scope.hooks else None

    def _tool_input(self, call: ToolCall) -> Json:
        with suppress(ValueError):
            arguments, scope = call.parsed_arguments(), self._scope
            return with_absolute_paths(call.name, arguments, self._agent.files, scope.directories)
        return {}

    def _has_hooks_for(self, event: HookInput) -> bool:
        return any(self._is_for(hook, event) for hook in self._scope.hooks)

    def _is_for(self, hook: JsonHook, event: HookInput) -> bool:
        if hook.event is not event.event or event.subject is None:
            return hook.event is event.event
        subject = event.subject[:MAX_MATCHED_CHARACTERS]
        names = spellings(subject) | self._other_names(event)
        return any(re.search(hook.matcher, name) for name in names)

    def _other_names(self, event: HookInput) -> set[str]:
        """What else a matcher may call the subagent or the command of an event."""
        if event.event is JsonHookEvent.USER_PROMPT_EXPANSION:
            return self._agent.catalog.command_names(event.subject or "")
        is_about_subagent = event.event in (
            JsonHookEvent.SUBAGENT_START,
            JsonHookEvent.SUBAGENT_STOP,
        )
        return set(self._agent.definition.other_names) if is_about_subagent else set()

    async def _run_json_hooks(self, event: HookInput, moment: moments.Moment) -> HookResult:
        hooks = [hook for hook in self._scope.hooks if self._is_for(hook, event)]
        if isinstance(moment, moments.BeforeTool | moments.AfterTool):
            hooks = await self._whose_conditions_hold(hooks, moment.call)
        if not hooks or not may_run(self._execution, f"The {event.event} hook"):
            return HookResult()
        # The same handler under two matchers runs once.
        distinct = {(hook.command, hook.args): hook for hook in hooks}.values()
        with tempfile.NamedTemporaryFile("w", encoding="ascii", suffix=".jsonl") as file:
            file.write(transcript(self._messages))
            file.flush()
            stdin = json.dumps(self._common_fields(event, file.name) | event.fields).encode()
            results = await asyncio.gather(*(self._run_hook(hook, stdin) for hook in distinct))
        decided = decision(event.event, results, self._execution.redact)
        if decided.notice:
            self._run.add(TextWritten(id=new_id(), text=decided.notice, before_tools=True))
        return decided

    async def _whose_conditions_hold(self, hooks: list[JsonHook], call: ToolCall) -> list[JsonHook]:
        if not any(hook.conditions for hook in hooks):
            return hooks
        effects = await self._scope.effects_of(call)
        if effects.is_unclear:
            return hooks
        matcher = RuleMatcher(effects)
        return [h for h in hooks if not h.conditions or matcher.first_match(h.conditions)]

    def _common_fields(self, event: HookInput, transcript_path: str) -> Json:
        fields = {
            "session_id": self._scope.conversation_id,
            "transcript_path": transcript_path,
            "cwd": str(self._execution.workspace),
            "permission_mode": "default",
            "hook_event_name": event.event,
        }
        if event.event is JsonHookEvent.SESSION_START:
            fields["model"] = self._scope.model
        if self._scope.depth:
            agent_id = re.sub(r"\W+", "-", f"{self._run.record.row.id}/{self._step_prefix}")
            fields |= {"agent_id": agent_id.strip("-"), "agent_type": self._agent.definition.name}
        return fields

    async def _run_hook(self, hook: JsonHook, stdin: bytes) -> ShellResult:
        files, execution = self._agent.files, self._execution
        environment = self._scope.environment
        words = hook_words(hook, environment, files)
        result = await run_shell(
            f"exec {shlex.join(words)}",
            cwd=execution.workspace,
            environment=environment,
            timeout=hook.timeout_seconds,
            stdin=stdin,
        )
        if result.exit_code not in (0, BLOCK):
            failure = failure_of(result._replace(stderr=execution.redact(result.stderr)))
            log.warning("%s:%s: the %s hook %s", hook.path, hook.line, hook.event, failure)
        return result if result.exit_code is not None else ShellResult(None, "", "")
