"""One conversation with an agent: its events become text as they arrive."""

import json
import sys
from contextlib import suppress
from typing import Any

import click

from agentfolder.cli.a2a import Endpoint, Event
from agentfolder.cli.terminal import Failure, one_line, printable, styled

COMPLETED = "TASK_STATE_COMPLETED"
INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED"
UNDER_WAY = ("TASK_STATE_SUBMITTED", "TASK_STATE_WORKING")


class TaskFailed(Failure):
    """The agent gave up on one message; the conversation can go on."""


class Dialogue:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._context_id: str | None = None
        self._task_id: str | None = None
        self._state = COMPLETED
        self._remark = ""
        self._shown: dict[str, str] = {}
        self._mid_line = False

    @property
    def awaits_answer(self) -> bool:
        return self._state == INPUT_REQUIRED

    def say(self, text: str) -> None:
        """Send a message, or the answer to a question, and print the reply."""
        if not self.awaits_answer:
            self._task_id, self._shown = None, {}
        self._state, self._remark = UNDER_WAY[0], ""
        events = self._endpoint.send(text, context_id=self._context_id, task_id=self._task_id)
        try:
            for event in events:
                self._take(event)
        except KeyboardInterrupt:
            self._cancel()
            raise
        except (AttributeError, TypeError):
            raise Failure("the agent's reply is not in the form of A2A 1.0") from None
        finally:
            self._end_line()
        self._conclude()

    def _take(self, event: Event) -> None:
        if message := event.get("message"):
            self._context_id = message.get("contextId") or self._context_id
            self._state, self._remark = COMPLETED, _text(message)
        elif update := event.get("artifactUpdate"):
            self._show_artifact(update.get("artifact", {}), append=update.get("append", False))
        elif task := event.get("task") or event.get("statusUpdate"):
            self._context_id = task.get("contextId") or self._context_id
            self._task_id = task.get("taskId") or task.get("id")
            for artifact in task.get("artifacts", []):
                self._show_artifact(artifact, append=False)
            self._take_status(task.get("status", {}))

    def _take_status(self, status: Event) -> None:
        self._state = str(status.get("state", self._state))
        self._remark = _text(status.get("message", {}))
        if self._state in UNDER_WAY and self._remark and sys.stderr.isatty():
            self._end_line()
            click.echo(styled(one_line(self._remark), dim=True), err=True)

    def _show_artifact(self, artifact: Event, *, append: bool) -> None:
        """Print what is new: a server may repeat the whole text after streaming it in pieces."""
        key, text = artifact.get("artifactId", ""), _text(artifact)
        before = self._shown.get(key, "")
        whole = before + text if append else text
        if not before or not whole.startswith(before):
            self._end_line()
        self._write(whole.removeprefix(before))
        self._shown[key] = whole

    def _conclude(self) -> None:
        if self._state in UNDER_WAY:
            raise Failure("the connection closed before the agent had finished; the run may go on")
        if self._state not in (COMPLETED, INPUT_REQUIRED):
            state = self._state.removeprefix("TASK_STATE_").lower().replace("_", " ")
            raise TaskFailed(f"the task ended as {state}: {self._remark or 'no reason was given'}")
        if self._remark.strip() not in (text.strip() for text in self._shown.values()):
            self._write(self._remark)
            self._end_line()

    def _cancel(self) -> None:
        if self._task_id:
            with suppress(Failure):
                self._endpoint.cancel(self._task_id)

    def _write(self, text: str) -> None:
        if text:
            click.echo(printable(text), nl=False)
            self._mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")


def _text(holder: Event) -> str:
    """A message's or an artifact's text; where it has none, its other parts in short."""
    parts: list[dict[str, Any]] = holder.get("parts", [])
    if texts := [part["text"] for part in parts if "text" in part]:
        return "".join(texts)
    return "\n".join(
        json.dumps(part["data"], ensure_ascii=False)
        if "data" in part
        else f"[file: {part.get('url') or part.get('filename') or 'unnamed'}]"
        for part in parts
    )
