"""What the tests of the model clients and of commands share."""

import functools
import json
import ssl
from pathlib import Path

from agentfolder.server.conversation import Message
from agentfolder.server.models import ModelRequest
from agentfolder.server.redaction import Redactor
from agentfolder.server.surroundings import Surroundings
from hack.scripted_model import Raw

SECRET = "a-secret-of-the-server"
HELLO = ModelRequest("small", "Be brief.\nBe kind.", [Message(role="user", text="Hello")])


@functools.cache
def untrusting_tls():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def surroundings_in(folder=Path("/"), *, granted=(), tls=None):
    shell_environment = {"PATH": "/usr/bin:/bin", "TEAM": "support"}
    return Surroundings(
        environment={**shell_environment, "MODEL_API_KEY": SECRET},
        shell_environment=shell_environment,
        granted=frozenset(granted),
        folder=folder,
        workspace=folder,
        tls=tls or untrusting_tls(),
        redact=Redactor([SECRET]),
    )


def events(*items):
    lines = (item if isinstance(item, str) else json.dumps(item) for item in items)
    return Raw("".join(f"data: {line}\n\n" for line in lines).encode(), "text/event-stream")


def whole(body):
    return Raw(json.dumps(body).encode())
