"""Run hooks that answer in plain text, and the commands that write a prompt."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence

from agentfolder.folder.definition import Definition, HookEvent
from agentfolder.folder.permissions import Permission
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.hooks import moments
from agentfolder.server.loop.hooks.moments import HookResult
from agentfolder.server.shell import ShellResult, run_shell

log = logging.getLogger(__name__)

HOOK_SECONDS = 60
PROMPT_SECONDS = 30
BLOCK = 2
# Linux refuses to start a process with a variable of 128 KiB, or with too much in all.
MAX_VARIABLE_BYTES = 32 << 10
LOGGED_CHARACTERS = 500


class Hooks:
    """Runs an agent's hook commands for an event."""

    def __init__(
        self,
        definition: Definition,
        execution: ExecutionEnvironment,
        *,
        timeout_seconds: float = HOOK_SECONDS,
    ) -> None:
        self._definition = definition
        self._execution = execution
        self._timeout_seconds = timeout_seconds

    async def fire(self, event: HookEvent, session_id: str, **payload: str) -> HookResult:
        commands = self._definition.hooks.get(event, ())
        if not commands or not may_run(self._execution, f"The {event} hook"):
            return HookResult()
        payload = {**payload, "session_id": session_id, "cwd": str(self._execution.folder)}
        environment = {**self._execution.shell_environment, **self._variables(payload)}
        stdin = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
        outputs: list[str] = []
        for number, command in enumerate(commands, 1):
            result = await _run(command, self._execution, environment, self._timeout_seconds, stdin)
            if result.exit_code == BLOCK:
                return HookResult(blocked=True, text=result.stderr.strip())
            if result.exit_code == 0:
                outputs.append(result.stdout.strip())
            else:
                log.warning("Command %d of the %s hook %s", number, event, failure_of(result))
        return HookResult(text=_joined(outputs), all_succeeded=len(outputs) == len(commands))

    def _variables(self, payload: Mapping[str, str]) -> dict[str, str]:
        """The payload as variables, each cut to fit. Standard input has every value whole."""
        prefix = self._definition.hook_variable_prefix
        return {
            prefix + key.upper(): value.replace("\0", "")
            .encode(errors="replace")[:MAX_VARIABLE_BYTES]
            .decode(errors="ignore")
            for key, value in payload.items()
        }


def text_input(
    moment: moments.Moment, agent: str, model: str
) -> tuple[HookEvent, dict[str, str]] | None:
    """The event of a moment, with its payload."""
    match moment:
        case moments.Starting():
            return HookEvent.AGENT_SPAWN, {"agent": agent, "model": model}
        case moments.BeforeMessage(prompt):
            return HookEvent.PRE_TURN, {"prompt": prompt}
        case moments.BeforeTool(call):
            return HookEvent.PRE_TOOL, {"tool": call.name, "args": call.arguments}
        case moments.AfterTool(call, result):
            payload = {"tool": call.name, "args": call.arguments, "result": result.text}
            return HookEvent.POST_TOOL, payload
        case moments.AfterAnswer():
            return HookEvent.POST_TURN, {}
        case moments.BeforeCompaction():
            return HookEvent.PRE_COMPACT, {"trigger": "auto"}
        case moments.AfterCompaction():
            return HookEvent.POST_COMPACT, {"trigger": "auto"}
    return None


async def prompt_from_commands(commands: Sequence[str], execution: ExecutionEnvironment) -> str:
    """The commands' output, or nothing if one fails: half a prompt may mean the opposite."""
    if not commands or not may_run(execution, "The prompt's command"):
        return ""
    outputs = []
    for number, command in enumerate(commands, 1):
        result = await _run(command, execution, execution.shell_environment, PROMPT_SECONDS)
        if result.exit_code != 0:
            log.error("The prompt is left out, since its command %d %s", number, failure_of(result))
            return ""
        outputs.append(result.stdout.rstrip("\n"))
    return _joined(outputs)


def may_run(execution: ExecutionEnvironment, subject: str) -> bool:
    allowed = Permission.SHELL in execution.granted
    if not allowed:
        log.warning("%s was not run: it needs %s", subject, Permission.SHELL)
    return allowed


async def _run(
    command: str,
    execution: ExecutionEnvironment,
    environment: Mapping[str, str],
    timeout: float,
    stdin: str = "",
) -> ShellResult:
    code, stdout, stderr = await run_shell(
        command,
        cwd=execution.folder,
        environment=environment,
        timeout=timeout,
        stdin=stdin.encode(errors="replace"),
    )
    return ShellResult(code, execution.redact(stdout), execution.redact(stderr))


def failure_of(result: ShellResult) -> str:
    ending = "timed out" if result.exit_code is None else f"exited with {result.exit_code}"
    return f"{ending}: {result.stderr.strip()[:LOGGED_CHARACTERS]!r}"


def _joined(outputs: Iterable[str]) -> str:
    return "\n".join(filter(None, outputs))
