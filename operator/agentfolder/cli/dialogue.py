"""One conversation with an agent: its events become text as they arrive."""

import sys
from contextlib import suppress

import click

from agentfolder.a2a_client.reply import COMPLETED, INPUT_REQUIRED, UNDER_WAY, A2aReply
from agentfolder.cli.a2a import A2aClient
from agentfolder.cli.output.terminal import Failure, one_line, printable, styled
from agentfolder.typedefs import Json


class TaskFailed(Failure):
    """The agent gave up on one message; the conversation can go on."""


class Dialogue:
    def __init__(self, endpoint: A2aClient) -> None:
        self._endpoint = endpoint
        self._context_id: str | None = None
        self._task_id: str | None = None
        self._reply = A2aReply()
        self._shown: dict[str, str] = {}
        self._mid_line = False

    @property
    def awaits_answer(self) -> bool:
        return self._reply.state == INPUT_REQUIRED

    def say(self, text: str) -> None:
        """Send a message, or the answer to a question, and print the reply."""
        if not self.awaits_answer:
            self._task_id, self._shown = None, {}
        self._reply = A2aReply(self._reply.artifacts if self.awaits_answer else None)
        events = self._endpoint.send(text, context_id=self._context_id, task_id=self._task_id)
        try:
            for event in events:
                self._take(event)
            self._read_history()
        except KeyboardInterrupt:
            self._cancel()
            raise
        except (AttributeError, TypeError):
            raise Failure("the agent's reply is not in the form of A2A 1.0") from None
        finally:
            self._end_line()
        self._conclude()

    def _take(self, event: Json) -> None:
        reply = self._reply
        status_before = reply.status_text
        reply.take(event)
        self._context_id = reply.context_id or self._context_id
        self._task_id = reply.task_id or self._task_id
        for key, text in reply.artifacts.items():
            self._show_artifact(key, text)
        is_news = reply.status_text not in ("", status_before)
        if is_news and reply.state in UNDER_WAY and sys.stderr.isatty():
            self._end_line()
            click.echo(styled(one_line(reply.status_text), dim=True), err=True)

    def _read_history(self) -> None:
        """A stream does not repeat the task's history, which may be all that holds the answer."""
        if self._reply.state == COMPLETED and self._task_id and not self._reply.answer:
            with suppress(Failure):
                self._take(self._endpoint.get(self._task_id))

    def _show_artifact(self, key: str, text: str) -> None:
        """Print what is new: a server may repeat the whole text after streaming it in pieces."""
        before = self._shown.get(key, "")
        if not text or text == before or (not before and text in self._shown.values()):
            return
        if not before or not text.startswith(before):
            self._end_line()
        self._write(text.removeprefix(before))
        self._shown[key] = text

    def _conclude(self) -> None:
        reply = self._reply
        if reply.state in UNDER_WAY:
            raise Failure("the connection closed before the agent had finished; the run may go on")
        if reply.state not in (COMPLETED, INPUT_REQUIRED):
            state = reply.state.removeprefix("TASK_STATE_").lower().replace("_", " ")
            reason = reply.status_text or reply.closing or "no reason was given"
            raise TaskFailed(f"the task ended as {state}: {reason}")
        self._write(reply.closing)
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
