"""Run the shell commands that a folder holds: its hooks, and those that write its prompt."""

import json
import logging
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agentfolder.folder.definition import Definition, HookEvent
from agentfolder.folder.requirements import Permission
from agentfolder.server.shell import ShellResult, run_shell
from agentfolder.server.surroundings import Surroundings

log = logging.getLogger(__name__)

HOOK_SECONDS = 60
PROMPT_SECONDS = 30
BLOCK = 2
# Linux refuses to start a process with a variable of 128 KiB, or with too much in all.
MAX_VARIABLE_BYTES = 32 << 10
LOGGED_CHARACTERS = 500


class HookOutcome(NamedTuple):
    output: str = ""
    """What the commands that exited with 0 printed."""
    blocked: bool = False
    message: str = ""
    """The standard error of the command that blocked."""
    all_succeeded: bool = False
    """Commands ran, and each exited with 0."""
    ran: bool = False


class Hooks:
    def __init__(
        self,
        definition: Definition,
        surroundings: Surroundings,
        *,
        timeout_seconds: float = HOOK_SECONDS,
    ) -> None:
        self._definition = definition
        self._surroundings = surroundings
        self._timeout_seconds = timeout_seconds

    async def fire(self, event: HookEvent, session_id: str, **payload: str) -> HookOutcome:
        commands = self._definition.hooks.get(event, ())
        if not commands or not _allowed(self._surroundings, f"The {event} hook"):
            return HookOutcome()
        payload = {**payload, "session_id": session_id, "cwd": str(self._surroundings.folder)}
        environment = _environment(self._definition, self._surroundings) | self._variables(payload)
        stdin = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
        outputs: list[str] = []
        for number, command in enumerate(commands, 1):
            result = await _run(
                command, self._surroundings, environment, self._timeout_seconds, stdin
            )
            if result.exit_code == BLOCK:
                message = result.stderr.strip()
                return HookOutcome(_joined(outputs), blocked=True, message=message, ran=True)
            if result.exit_code == 0:
                outputs.append(result.stdout.strip())
            else:
                log.warning("Command %d of the %s hook %s", number, event, _failure(result))
        return HookOutcome(_joined(outputs), all_succeeded=len(outputs) == len(commands), ran=True)

    def _variables(self, payload: Mapping[str, str]) -> dict[str, str]:
        """Standard input has each value whole; a variable holds as much of it as it can."""
        prefix = self._definition.hook_variable_prefix
        return {
            prefix + key.upper(): value.replace("\0", "")
            .encode(errors="replace")[:MAX_VARIABLE_BYTES]
            .decode(errors="ignore")
            for key, value in payload.items()
        }


async def prompt_from_commands(
    commands: Iterable[str], definition: Definition, surroundings: Surroundings
) -> str:
    """Empty if any command fails: half a prompt may say the opposite of the whole."""
    commands = [command for command in commands if command.strip()]
    if not commands or not _allowed(surroundings, "The prompt's command"):
        return ""
    environment = _environment(definition, surroundings)
    outputs = []
    for number, command in enumerate(commands, 1):
        result = await _run(command, surroundings, environment, PROMPT_SECONDS)
        if result.exit_code != 0:
            log.error("The prompt is left out, since its command %d %s", number, _failure(result))
            return ""
        outputs.append(result.stdout.rstrip("\n"))
    return _joined(outputs)


def _allowed(surroundings: Surroundings, subject: str) -> bool:
    allowed = Permission.SHELL in surroundings.granted
    if not allowed:
        log.warning("%s was not run: it needs %s", subject, Permission.SHELL)
    return allowed


def _environment(definition: Definition, surroundings: Surroundings) -> dict[str, str]:
    directories = definition.directory_variables.items()
    return {
        **surroundings.shell_environment,
        **{name: str(surroundings.folder / path) for name, path in directories},
    }


async def _run(
    command: str,
    surroundings: Surroundings,
    environment: Mapping[str, str],
    timeout: float,
    stdin: str = "",
) -> ShellResult:
    code, stdout, stderr = await run_shell(
        command,
        cwd=surroundings.folder,
        environment=environment,
        timeout=timeout,
        stdin=stdin.encode(errors="replace"),
    )
    return ShellResult(code, surroundings.redact(stdout), surroundings.redact(stderr))


def _failure(result: ShellResult) -> str:
    ending = "timed out" if result.exit_code is None else f"exited with {result.exit_code}"
    return f"{ending}: {result.stderr.strip()[:LOGGED_CHARACTERS]!r}"


def _joined(outputs: Iterable[str]) -> str:
    return "\n".join(filter(None, outputs))
