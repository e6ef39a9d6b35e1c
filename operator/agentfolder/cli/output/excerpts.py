"""A finding as a terminal shows it: a headline, its underlined source line, and a hint."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from agentfolder.cli.output.hints import hint_for
from agentfolder.cli.output.terminal import one_line, styled
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, Severity

COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow"}
WIDTH = 100

_BEFORE_A_CREDENTIAL = re.compile(
    r"(authorization|credential|key|passw(or)?d|secret|token(?!s))[\w-]{0,40}\W{0,3}[:=,]\s*"
    r"|\b(bearer|basic)\s+|://(?=[^/\s]{1,200}@)",
    re.IGNORECASE,
)
_ONLY_A_REFERENCE = re.compile(r"""["']?(\w{1,10} )?(\$\{\w+\}|env\("\w+"\))\W*""")


def headline(finding: Finding, place: str) -> str:
    severity = styled(finding.severity, COLOURS[finding.severity], bold=True)
    code = styled(f"[{one_line(finding.code)}]", dim=True)
    return f"{styled(one_line(place), bold=True)}: {severity}: {one_line(finding.message)} {code}"


def excerpt(finding: Finding, folder: Folder) -> Iterator[str]:
    margin = " " * (len(str(finding.line or "")) + 2)
    if source := _source_line(finding, folder):
        start, end = _span_to_underline(source, finding.message)
        cut = start - WIDTH // 2 if end > WIDTH and start > WIDTH // 2 else 0
        carets = "^" * _display_width(source[start : min(end, cut + WIDTH)])
        yield f"{styled(f'  {finding.line} |', 'blue')} {source[cut : cut + WIDTH]}"
        underline = " " * _display_width(source[cut:start]) + styled(
            carets, COLOURS[finding.severity]
        )
        yield f"{margin} {styled('|', 'blue')} {underline}"
    if hint := hint_for(finding.code):
        yield f"{margin} {styled('= hint:', 'blue')} {hint}"


def _source_line(finding: Finding, folder: Folder) -> str:
    if not finding.line or finding.code in (FolderCode.SECRET_IN_FILE, FolderCode.INVALID_ENCODING):
        return ""
    return _shown_line(folder.files.get(finding.path, b""), finding.line)


# Findings come in the order of their files and lines, so one entry serves all that follow.
@lru_cache(maxsize=1)
def _shown_line(content: bytes, number: int) -> str:
    line = b"".join(_lines_of(content)[number - 1 : number]).decode("utf-8-sig", "replace")
    return one_line(_without_credential(line.rstrip()).expandtabs(4))


@lru_cache(maxsize=1)
def _lines_of(content: bytes) -> list[bytes]:
    return content.split(b"\n")


def _without_credential(line: str) -> str:
    """The line, cut where a credential might start: terminals are recorded and shared."""
    match = _BEFORE_A_CREDENTIAL.search(line)
    if not match or _ONLY_A_REFERENCE.fullmatch(line, match.end()):
        return line
    return f"{line[: match.end()]}..."


def _span_to_underline(source: str, message: str) -> tuple[int, int]:
    """The first name that the message quotes and the line holds; else the whole line."""
    for name in re.findall('"([^"]+)"', message):
        # The name comes first in the pattern, which makes the search of a long line quick.
        if match := re.search(rf"{re.escape(name)}(?!\w)(?<!\w.{{{len(name)}}})", source):
            return match.span()
    return len(source) - len(source.lstrip()), len(source)


def _display_width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
