"""Open a toolbox from a few fields of a definition, and call its tools."""

import json
import os
import ssl
from functools import cache
from pathlib import Path

import pytest

from agentfolder.folder.definition import Card, Definition
from agentfolder.folder.syntax.templates import Template, VariableReference
from agentfolder.server.codes import StartupError
from agentfolder.server.conversation import ToolCall
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools import CallContext, open_toolbox

SECRET = "s3cret-of-the-server"
system_trust = cache(ssl.create_default_context)


def template(*parts: str | VariableReference) -> Template:
    return Template(parts)


def definition(name="librarian", **fields):
    return Definition(name, Card(name, "Finds things."), template("Be helpful."), **fields)


def toolbox(root, *, granted=(), environment=None, tls=None, **fields):
    """The folder is `root`, and the workspace is `root/workspace`."""
    visible = {"PATH": os.environ["PATH"], **(environment or {})}
    execution = ExecutionEnvironment(
        environment={**visible, "MODEL_API_KEY": SECRET},
        shell_environment=visible,
        granted=frozenset(granted),
        folder=root,
        workspace=root / "workspace",
        outbound=OutboundPolicy(tls or system_trust()),
        redact=Redactor([SECRET]),
    )
    return open_toolbox(definition(**fields), execution)


async def refusal(root, **settings) -> StartupError:
    with pytest.raises(StartupError) as caught:
        async with toolbox(root, **settings):
            pass
    return caught.value


def names(tools):
    return [spec.name for spec in tools.specs]


async def call(tools, tool, /, *, metadata=None, **arguments):
    request = ToolCall(id="1", name=tool, arguments=json.dumps(arguments))
    return await tools.call(request, CallContext(metadata or {}))


async def answer(tools, tool, /, **arguments) -> str:
    result = await call(tools, tool, **arguments)
    assert not result.is_error, result.text
    return result.text


async def failure(tools, tool, /, **arguments) -> str:
    result = await call(tools, tool, **arguments)
    assert result.is_error, result.text[:200]
    return result.text


def is_gone(pid) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True
