"""Start the built-in server, in this process or as its own, and talk to it.

folder = write_folder(tmp_path / "agent", {"instructions.md": instructions()})
async with serve(server_environment(folder, model.url, tmp_path)) as agent:
    assert answer_of(await agent.send("Hello")) == "..."
"""

import asyncio
import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import httpx

from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.lifecycle import running
from agentfolder.server.boot.startup import prepare

TOKEN = "first-token-0123456789"
OTHER_TOKEN = "second-token-0123456789"
MODEL_KEY = "model-key-0123456789"
PATIENCE = 60


def instructions(frontmatter="", body="You are a helper.", name="helper"):
    return f"---\nname: {name}\ndescription: Helps.\n{frontmatter}\n---\n{body}\n"


def write_folder(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def server_environment(folder, model_url, state, **changes):
    """A complete environment, which keeps its files under `state`. None unsets a variable."""
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": state,
        "ADAM_AGENT_DIR": folder,
        "LISTEN_ADDR": "127.0.0.1:0",
        "PUBLIC_URL": "http://agent.test/",
        "A2A_BEARER_TOKENS": f"{TOKEN},{OTHER_TOKEN}",
        "DATABASE_URL": f"sqlite://{state}/runs.db",
        "AGENT_WORKSPACE": f"{state}/workspace",
        "MODEL": "scripted",
        "MODEL_BASE_URL": model_url,
        "MODEL_API_KEY": MODEL_KEY,
    } | changes
    return {name: str(value) for name, value in environment.items() if value is not None}


async def until(condition):
    """The first true value of a function, which may be a coroutine function."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        value = condition()
        if value := (await value if asyncio.iscoroutine(value) else value):
            return value
        await asyncio.sleep(0.02)
    raise AssertionError(f"{condition} never came true")


def state_of(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def status_of(task):
    return task["status"]["message"]["parts"][0]["text"]


def answer_of(task):
    assert state_of(task) == "COMPLETED", task["status"]
    return next(a for a in task["artifacts"] if a["name"] == "answer")["parts"][0]["text"]


def message(text, **fields):
    parts = [{"text": text}]
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts, **fields}


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class AgentClient:
    """An A2A 1.0 client in plain JSON. `http` makes any other request, with the token."""

    def __init__(self, url, token=TOKEN):
        self.url = url
        self.http = httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {token}", "A2A-Version": "1.0"},
            timeout=PATIENCE,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=False,
            verify=False,  # Plain HTTP: loading the authorities would only cost time.
        )

    async def call(self, method, **params):
        return _result((await self.http.post("", json=_request(method, params))).json())

    async def stream(self, method, **params):
        async with self.http.stream("POST", "", json=_request(method, params)) as response:
            async for line in response.aiter_lines():
                if line.startswith(("data:", "{")):
                    yield _result(json.loads(line.removeprefix("data:")))

    async def send(self, text, **fields):
        return (await self.call("SendMessage", message=message(text, **fields)))["task"]

    async def start(self, text, **fields):
        """Send without waiting."""
        params = {"message": message(text, **fields), "configuration": {"returnImmediately": True}}
        return (await self.call("SendMessage", **params))["task"]

    async def get(self, task):
        return await self.call("GetTask", id=task["id"])

    async def settled(self, task):
        async def latest():
            found = await self.get(task)
            return state_of(found) not in ("SUBMITTED", "WORKING") and found

        return await until(latest)

    async def tasks(self, **params):
        return (await self.call("ListTasks", **params))["tasks"]


def _request(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _result(response):
    if "error" in response:
        raise RpcError(response["error"])
    return response["result"]


@asynccontextmanager
async def serve(
    environment,
    *,
    executor=None,
    model=(),
    values=(),
    ready_marker=None,
    callers_file=None,
    **definition_changes,
):
    """A server in this process, whose client also has its `metrics_url`.

    `model` is that section of an Agent's spec, and `values` holds its other sections.
    """
    arguments = ServeArguments(ready_marker=ready_marker, callers_file=callers_file)
    config = prepare(environment, arguments.with_values({"model": dict(model), **dict(values)}))
    config = config._replace(definition=config.definition._replace(**definition_changes))
    failure = None
    async with running(config, executor) as listening:
        client = AgentClient(listening.url)
        client.metrics_url = listening.metrics_url
        try:
            yield client
        except Exception as error:  # Task groups would bury it.
            failure = error
    if failure:
        raise failure


class ServerProcess:
    """`agentfolder serve`, with its output in files under `scratch`. Leaving a `with` kills it."""

    def __init__(self, environment, scratch, *arguments):
        self._output = scratch / f"server-{uuid.uuid4().hex[:8]}.out"
        self._errors = self._output.with_suffix(".err")
        command = [Path(sys.executable).with_name("agentfolder"), "serve", *arguments]
        with self._output.open("w") as output, self._errors.open("w") as errors:
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=errors)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def stdout(self):
        return self._output.read_text()

    @property
    def stderr(self):
        return self._errors.read_text()

    def logged(self, text):
        """The fields of the log lines with this message."""
        lines = map(json.loads, self.stdout.split("\n")[:-1])
        return [line["fields"] for line in lines if line["fields"]["message"] == text]

    async def ready(self):
        await until(lambda: self.logged("listening") or self.process.poll() is not None)
        assert self.logged("listening"), self.stdout + self.stderr
        return AgentClient(f"http://{self.logged('listening')[0]['addr']}/")

    async def exit_code(self):
        await until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def kill(self):
        self.process.kill()
        self.process.wait()
