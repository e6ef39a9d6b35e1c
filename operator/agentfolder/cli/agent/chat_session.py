"""The conversation of `agentfolder chat`: messages, answers to questions, and approvals."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from agentfolder.a2a_client.reply import (
    ACTIVE_STATES,
    COMPLETED,
    INPUT_REQUIRED,
    A2aReply,
    WaitingCall,
)
from agentfolder.cli.agent.approval import ask, ask_approval, can_ask, decision_message
from agentfolder.cli.agent.attached_files import file_part
from agentfolder.cli.agent.client import (
    ReplyLostError,
    RequestRefusedError,
    RequestTooLargeError,
    expecting_a2a,
    user_message,
)
from agentfolder.cli.agent.reply_printer import ReplyPrinter
from agentfolder.cli.agent.run_report import RunReport, state_word
from agentfolder.cli.agent.target import AgentTarget
from agentfolder.cli.errors import CommandError
from agentfolder.cli.output.runs import STEPS_HIDDEN, call_lines, usage
from agentfolder.cli.output.terminal import note, visible
from agentfolder.typedefs import Json


class TaskUnfinishedError(CommandError):
    """One message got no answer, as its task failed or was left waiting. The chat can go on."""


class ChatSession:
    """One conversation with an agent."""

    def __init__(self, target: AgentTarget, *, verbose: bool) -> None:
        self._target = target
        self._client = target.connect()
        self._verbose = verbose
        self._explains_hidden_steps = verbose
        self._context_id: str | None = None
        self._task_id: str | None = None
        self._reply = A2aReply()
        self._run: RunReport | None = None
        self._printer = ReplyPrinter()
        self._lost_message: Json | None = None
        self._files: list[Json] = []

    @property
    def awaits_answer(self) -> bool:
        """The agent has asked a question. Text never answers an approval, as it names no call."""
        return self._reply.state == INPUT_REQUIRED and not self._reply.approval

    @property
    def attached(self) -> str:
        """The names of the files that the next message will carry."""
        return ", ".join(part["filename"] for part in self._files)

    def attach(self, paths: Iterable[Path]) -> None:
        """Read files for the next message, all or none."""
        self._files += [file_part(path) for path in paths]

    def send(self, text: str) -> None:
        """Send a message, or the answer to a question, and print the reply."""
        attached, message = self.attached, self._message(text)
        try:
            self._follow(self._client.send(message))
            while call := self._reply.approval:
                self._decide(call)
        except ReplyLostError:
            self._lost_message = message
            raise
        except RequestTooLargeError as refusal:
            cause = f"cannot send {attached}: " if attached else ""
            raise RequestTooLargeError(cause + refusal.message) from None
        self._show_outcome()

    def _message(self, text: str) -> Json:
        """A new message, or the last one again if its reply was lost and the text is the same.

        An agent knows a repeat by its id. Not every agent does, so only a person may repeat one.
        """
        lost, self._lost_message = self._lost_message, None
        files, self._files = self._files, []
        parts = [{"text": text}, *files] if text.strip() else files
        if lost and parts in (lost["parts"], lost["parts"][:1]):
            return lost
        if not self.awaits_answer:
            self._task_id, self._run = None, None
            self._reply, self._printer = A2aReply(), ReplyPrinter()
        return user_message(*parts, context_id=self._context_id, task_id=self._task_id)

    def _follow(self, events: Iterable[Json]) -> None:
        """Print events until the task ends or waits. If none comes, a question stays open."""
        reply = A2aReply(self._reply.artifacts)
        try:
            with expecting_a2a():
                for event in events:
                    self._reply = reply
                    self._show_event(event)
                self._read_history()
        except KeyboardInterrupt:
            self._cancel()
            raise
        finally:
            self._printer.end_line()
        if reply.state in ACTIVE_STATES:
            raise ReplyLostError(
                "the connection closed before the agent had finished; the run may go on"
            )

    def _show_event(self, event: Json) -> None:
        self._reply.add_event(event)
        self._context_id = self._reply.context_id or self._context_id
        self._task_id = self._reply.task_id or self._task_id
        if task := event.get("task") or event.get("statusUpdate"):
            self._run = RunReport.of(task)
            if self._verbose:
                self._printer.show_steps(self._run)
        self._printer.show_text(self._reply)

    def _read_history(self) -> None:
        """Fetch a task that gave no answer: it may be in the history, which no stream repeats."""
        if self._reply.state == COMPLETED and self._task_id and not self._reply.answer:
            with suppress(CommandError):
                self._show_event({"task": self._client.get(self._task_id)})

    def _decide(self, call: WaitingCall) -> None:
        task_id = str(self._task_id)
        command = visible(self._target.approve_command(task_id))
        click.echo("\n".join(call_lines(call)), err=True)
        left_waiting = TaskUnfinishedError(f"the run waits for approval; answer it with: {command}")
        if not can_ask():
            raise left_waiting
        try:
            approved = ask_approval(call)
            reason = "" if approved else ask("Reason for the agent (optional):")
        except click.Abort:
            raise left_waiting from None
        decision = decision_message(task_id, call, approved=approved, reason=reason)
        try:
            self._follow(self._client.send(decision))
        except RequestRefusedError as refusal:
            if refusal.cause not in ("", "tools.approvers"):  # Then nobody else can answer either.
                raise TaskUnfinishedError(
                    f"{refusal.reason} Later, answer with: {command}"
                ) from None
            note(f"{visible(refusal.reason)}\nTo answer it elsewhere: {command}")
            if not self._await_decision(task_id, call):
                raise left_waiting from None
            self._follow(self._client.follow({"task": self._client.get(task_id)}))

    def _await_decision(self, task_id: str, call: WaitingCall) -> bool:
        """Wait until someone else has answered the call. False if the person stops waiting."""
        with suppress(KeyboardInterrupt), expecting_a2a():
            note("Waiting for the decision. Ctrl-C stops waiting.")
            while RunReport.of(self._client.poll(task_id)).approval == call:
                pass
            return True
        click.echo(err=True)
        return False

    def _show_outcome(self) -> None:
        reply = self._reply
        if reply.state in (COMPLETED, INPUT_REQUIRED):
            self._printer.show_final_text(reply)
        if reply.state == INPUT_REQUIRED:
            return
        if self._run:
            self._show_summary(self._run)
        if reply.state != COMPLETED:
            state = state_word(reply.state).replace("-", " ")
            reason = reply.status_text or reply.final_text or "no reason was given"
            raise TaskUnfinishedError(f"the task ended as {state}: {reason}")

    def _show_summary(self, run: RunReport) -> None:
        if used := usage(run):
            self._printer.show_aside(used)
        if self._explains_hidden_steps and run.hides_steps:
            note(STEPS_HIDDEN)
        self._explains_hidden_steps = False

    def _cancel(self) -> None:
        self._reply = A2aReply()
        if self._task_id:
            with suppress(CommandError):
                self._client.cancel(self._task_id)
