"""Terminal output: colours, notes, and the escaping of text that others wrote."""

import json
import os
import re
import sys

import click

# C0 and C1 controls but for tab and newline, and the marks that reorder text on screen.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Unicode's default ignorable code points, as far as Python counts them as printable.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot move the cursor or set the clipboard."""
    return _CONTROLS.sub(_spelled_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def visible(text: str) -> str:
    """One line in which each character can be seen: the others are written as JSON's escapes."""
    return "".join(
        c if c.isprintable() and not _BLANKS.match(c) else json.dumps(c)[1:-1] for c in text
    )


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """Colour for `click.echo`, which drops it again when the stream is not a terminal."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def note(text: str) -> None:
    """Tell the user something without mixing it into output that may be piped."""
    click.echo(printable(text), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _spelled_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()
