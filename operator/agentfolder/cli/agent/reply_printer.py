"""Printing a task's events: the answer to standard output, and the rest to standard error."""

import sys

import click

from agentfolder.a2a_client.reply import ACTIVE_STATES, A2aReply
from agentfolder.cli.agent.run_report import RunReport
from agentfolder.cli.output.runs import live_step
from agentfolder.cli.output.terminal import one_line, printable, styled

# The built-in server streams each response of its model as this artifact.
ANSWER = "answer"


class ReplyPrinter:
    """Prints what is new in one task. Servers repeat text and steps that they have sent."""

    def __init__(self) -> None:
        self._artifacts: dict[str, str] = {}
        self._remarks: set[str] = set()
        self._steps: set[tuple[str, bool | None]] = set()
        self._status = ""
        self._mid_line = False

    def show_text(self, reply: A2aReply) -> None:
        for key, text in reply.artifacts.items():
            self._show_artifact(key, text)
        is_new_status = reply.status_text not in ("", self._status)
        self._status = reply.status_text
        if is_new_status and reply.state in ACTIVE_STATES:
            self._show_remark(reply)

    def show_steps(self, run: RunReport) -> None:
        for step in run.steps:
            if (step.id, step.ok) not in self._steps:
                self._steps.add((step.id, step.ok))
                self.show_aside(live_step(step))

    def show_final_text(self, reply: A2aReply) -> None:
        if reply.final_text.strip() not in self._remarks:
            self._write(reply.final_text)
        self.end_line()

    def show_aside(self, line: str) -> None:
        self.end_line()
        click.echo(styled(line, dim=True), err=True)

    def end_line(self) -> None:
        if self._mid_line:
            self._write("\n")

    def _show_artifact(self, key: str, text: str) -> None:
        before = self._artifacts.get(key, "")
        if not text or text == before or (not before and text in self._artifacts.values()):
            return
        if not before or not text.startswith(before):
            self.end_line()
        self._write(text.removeprefix(before))
        self._artifacts[key] = text

    def _show_remark(self, reply: A2aReply) -> None:
        """Show what a working agent says, such as the text that precedes a tool call."""
        remark, streamed = reply.status_text.strip(), self._artifacts.get(ANSWER, "").lstrip()
        if streamed and remark.startswith(streamed.rstrip()):
            # It was streamed as if it were the answer, which starts afresh after it.
            self._write(remark[len(streamed) :])
            self.end_line()
            self._remarks.add(remark)
            del self._artifacts[ANSWER]
            reply.artifacts.pop(ANSWER, None)
        elif remark not in self._remarks and sys.stderr.isatty():
            self.show_aside(one_line(remark))

    def _write(self, text: str) -> None:
        if text:
            click.echo(printable(text), nl=False)
            self._mid_line = not text.endswith("\n")
