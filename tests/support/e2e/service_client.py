"""Calling an agent through its Service, with A2A 1.0."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx


def text_of(task):
    """The answer of a finished task, or the question of a parked one."""
    holders = task.get("artifacts") or [task["status"]["message"]]
    return "".join(part.get("text", "") for holder in holders for part in holder["parts"])


class Client:
    """An A2A client. Each request is a new connection, which the Service routes anew."""

    def __init__(self, url, token):
        self.url = url
        self.token = token
        limits = httpx.Limits(max_keepalive_connections=0)
        self._http = httpx.Client(base_url=url, limits=limits, timeout=60, trust_env=False)

    def is_reachable(self):
        """A Service's rules follow a moment after its pod is ready."""
        try:
            return self._http.get("healthz").is_success
        except httpx.TransportError:
            return False

    def call(self, method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"A2A-Version": "1.0"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        return self._http.post("", json=body, headers=headers)

    def post(self, text, **fields):
        message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [{"text": text}]}
        return self.call("SendMessage", message=message | fields)

    def send(self, text, **fields):
        reply = self.post(text, **fields).raise_for_status().json()
        assert "result" in reply, reply
        return reply["result"]["task"]

    def ask(self, text, **fields):
        task = self.send(text, **fields)
        assert task["status"]["state"] == "TASK_STATE_COMPLETED", task
        return text_of(task)

    @contextmanager
    def calling(self, text):
        """Keep asking meanwhile, and collect the answers. A failure is raised at the end."""
        answers, stop = [], threading.Event()

        def call():
            while not stop.wait(0.1):
                answers.append(self.ask(text))
            answers.append(self.ask(text))

        with ThreadPoolExecutor(1) as thread:
            calls = thread.submit(call)
            try:
                yield answers
            finally:
                stop.set()
                calls.result()
