"""The conversation of `agentfolder chat`, which prints an agent's events as they arrive."""

import sys
from contextlib import suppress

import click

from agentfolder.a2a_client.reply import ACTIVE_STATES, COMPLETED, INPUT_REQUIRED, A2aReply
from agentfolder.cli.chat_client import A2aClient
from agentfolder.cli.errors import CommandError
from agentfolder.cli.output.terminal import one_line, printable, styled
from agentfolder.typedefs import Json


class TaskFailedError(CommandError):
    """The agent gave up on one message; the conversation can go on."""


class ChatSession:
    """One conversation with an agent."""

    def __init__(self, client: A2aClient) -> None:
        self._client = client
        self._context_id: str | None = None
        self._task_id: str | None = None
        self._reply = A2aReply()
        self._shown: dict[str, str] = {}
        self._mid_line = False

    @property
    def awaits_answer(self) -> bool:
        return self._reply.state == INPUT_REQUIRED

    def send(self, text: str) -> None:
        """Send a message, or the answer to a question, and print the reply."""
        if not self.awaits_answer:
            self._task_id, self._shown = None, {}
        self._reply = A2aReply(self._reply.artifacts if self.awaits_answer else None)
        events = self._client.send(text, context_id=self._context_id, task_id=self._task_id)
        try:
            for event in events:
                self._show_event(event)
            self._read_history()
        except KeyboardInterrupt:
            self._cancel()
            raise
        except (AttributeError, TypeError):
            raise CommandError("the agent's reply is not in the form of A2A 1.0") from None
        finally:
            self._end_line()
        self._show_outcome()

    def _show_event(self, event: Json) -> None:
        reply = self._reply
        status_before = reply.status_text
        reply.add_event(event)
        self._context_id = reply.context_id or self._context_id
        self._task_id = reply.task_id or self._task_id
        for key, text in reply.artifacts.items():
            self._show_artifact(key, text)
        is_new_status = reply.status_text not in ("", status_before)
        if is_new_status and reply.state in ACTIVE_STATES and sys.stderr.isatty():
            self._end_line()
            click.echo(styled(one_line(reply.status_text), dim=True), err=True)

    def _read_history(self) -> None:
        """Fetch a task that gave no answer: it may be in the history, which no stream repeats."""
        if self._reply.state == COMPLETED and self._task_id and not self._reply.answer:
            with suppress(CommandError):
                self._show_event(self._client.get(self._task_id))

    def _show_artifact(self, key: str, text: str) -> None:
        """Print what is new: a server may repeat the whole text after streaming it in pieces."""
        before = self._shown.get(key, "")
        if not text or text == before or (not before and text in self._shown.values()):
            return
        if not before or not text.startswith(before):
            self._end_line()
        self._write(text.removeprefix(before))
        self._shown[key] = text

    def _show_outcome(self) -> None:
        reply = self._reply
        if reply.state in ACTIVE_STATES:
            raise CommandError(
                "the connection closed before the agent had finished; the run may go on"
            )
        if reply.state not in (COMPLETED, INPUT_REQUIRED):
            state = reply.state.removeprefix("TASK_STATE_").lower().replace("_", " ")
            reason = reply.status_text or reply.final_text or "no reason was given"
            raise TaskFailedError(f"the task ended as {state}: {reason}")
        self._write(reply.final_text)
        self._end_line()

    def _cancel(self) -> None:
        if self._task_id:
            with suppress(CommandError):
                self._client.cancel(self._task_id)

    def _write(self, text: str) -> None:
        if text:
            click.echo(printable(text), nl=False)
            self._mid_line = not text.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._write("\n")
