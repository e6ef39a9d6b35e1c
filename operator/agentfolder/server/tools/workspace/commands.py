"""`bash`, `Bash` and `execute_code`. Commands start in the workspace, but can leave it."""

import shlex
from functools import partial

from agentfolder.server.conversation import ToolResult
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.shell import ShellResult, run_shell, shell_for
from agentfolder.server.shell_syntax import read_line
from agentfolder.server.tools.base import (
    CallContext,
    Tool,
    integer,
    object_schema,
    string,
    tool_spec,
)
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.typedefs import Json

MAX_SECONDS = 600
BASH_MILLISECONDS = 120_000
STEP_SECONDS = 30
_TESTS = ("cmp", "diff", "egrep", "fgrep", "find", "grep", "rg", "test")
_INTERPRETERS = {
    "bash": ("bash", "-c"),
    "sh": ("sh", "-c"),
    "python3": ("python3", "-c"),
    "perl": ("perl", "-e"),
}

BASH = tool_spec(
    "bash",
    "Run a shell command in the workspace and return what it prints.",
    {"command": string("The command line.", minLength=1)},
    {
        "timeout": integer(
            f"In milliseconds; {BASH_MILLISECONDS} by default.",
            minimum=1,
            maximum=MAX_SECONDS * 1000,
        )
    },
)
_STEP = object_schema(
    {"code": string("The program's text.", minLength=1)},
    {"language": string("bash by default.", enum=list(_INTERPRETERS))},
)
EXECUTE_CODE = tool_spec(
    "execute_code",
    "Run short programs in the workspace, in order, until one fails, and return what they print.",
    {"steps": {"type": "array", "minItems": 1, "maxItems": 20, "items": _STEP}},
    {
        "timeout": integer(
            f"Seconds for each step; {STEP_SECONDS} by default.", minimum=1, maximum=MAX_SECONDS
        )
    },
)


def command_tools(workspace: Workspace, execution: ExecutionEnvironment) -> list[Tool]:
    async def run(language: str, code: str, seconds: float, context: CallContext) -> ShellResult:
        environment = {**execution.shell_environment, **context.variables}
        language = shell_for(environment) if language == "bash" else language
        command = f"exec {shlex.join([*_INTERPRETERS[language], code])}"
        with workspace.resolve(".") as root:
            return await run_shell(command, cwd=root, environment=environment, timeout=seconds)

    async def bash(arguments: Json, context: CallContext, *, lenient: bool = False) -> ToolResult:
        seconds = arguments.get("timeout", BASH_MILLISECONDS) / 1000
        done = await run("bash", arguments["command"], seconds, context)
        if lenient and done.exit_code == 1 and _ends_in_a_test(arguments["command"]):
            done = done._replace(exit_code=0)
        return _result(done, seconds)

    async def execute_code(arguments: Json, context: CallContext) -> ToolResult:
        printed = ""
        for step in arguments["steps"]:
            seconds = arguments.get("timeout", STEP_SECONDS)
            done = await run(step.get("language", "bash"), step["code"], seconds, context)
            printed += _result(done, seconds).text
            if done.exit_code != 0:
                return ToolResult(text=printed, is_error=True)
        return ToolResult(text=printed)

    capitalised = Tool(BASH.model_copy(update={"name": "Bash"}), partial(bash, lenient=True))
    return [Tool(BASH, bash), capitalised, Tool(EXECUTE_CODE, execute_code)]


def _result(done: ShellResult, seconds: float) -> ToolResult:
    printed = done.stdout + done.stderr
    if done.exit_code == 0:
        return ToolResult(text=printed)
    ending = (
        f"The command timed out after {seconds:g} s."
        if done.exit_code is None
        else f"The command failed with exit code {done.exit_code}."
    )
    # The ending comes first, where a cut of long output cannot take it.
    return ToolResult(text=f"{ending}\n{printed}", is_error=True)


def _ends_in_a_test(command: str) -> bool:
    """Whether exit code 1 is an answer, such as "no line matches", and not a failure."""
    commands = read_line(command, {}).commands
    return bool(commands) and commands[-1][0] in _TESTS
