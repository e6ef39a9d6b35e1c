"""Requests, raw responses and an execution environment, for tests of models and commands."""

import functools
import json
import ssl
from pathlib import Path

import pytest

from agentfolder.server.conversation import Message
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.models import ModelError, ModelRequest
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.server.redaction import Redactor
from hack.scripted_model import Raw

SECRET = "a-secret-of-the-server"
HELLO = ModelRequest("small", "Be brief.\nBe kind.", [Message(role="user", text="Hello")])


@functools.cache
def untrusting_tls():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def execution_in(folder=Path("/"), *, granted=(), tls=None):
    shell_environment = {"PATH": "/usr/bin:/bin", "TEAM": "support"}
    return ExecutionEnvironment(
        environment={**shell_environment, "MODEL_API_KEY": SECRET},
        shell_environment=shell_environment,
        granted=frozenset(granted),
        folder=folder,
        workspace=folder,
        outbound=OutboundPolicy(tls or untrusting_tls()),
        redact=Redactor([SECRET]),
    )


def event_stream(*items):
    lines = (item if isinstance(item, str) else json.dumps(item) for item in items)
    return Raw("".join(f"data: {line}\n\n" for line in lines).encode(), "text/event-stream")


def json_response(body, status=200):
    return Raw(json.dumps(body).encode(), status=status)


def delta(**fields):
    """One event of Chat Completions."""
    return {"choices": [{"delta": fields}]}


def anthropic_stream(*blocks, stop="end_turn"):
    """A streamed reply of Anthropic's API, whose blocks each arrive whole."""
    starts = [
        {"type": "content_block_start", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
    ]
    last = {"type": "message_delta", "delta": {"stop_reason": stop}}
    return event_stream({"type": "message_start", "message": {"content": []}}, *starts, last)


def output_limit(request):
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return next((request.body[name] for name in names if name in request.body), None)


async def failure(model, request=HELLO, **callbacks):
    with pytest.raises(ModelError) as caught:
        await model.complete(request, **callbacks)
    return caught.value
