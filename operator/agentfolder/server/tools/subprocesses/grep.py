"""Search files for a regular expression, which can take exponential time."""

import json
import re
import signal
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple, TextIO

MAX_LINE_CHARACTERS = 500
MAX_MULTILINE_CHARACTERS = 8 * 1024 * 1024


class Search(NamedTuple):
    """The options of one search."""

    pattern: str
    max_lines: int
    ignore_case: bool = False
    mode: str = "content"
    """Or `files_with_matches`, or `count`."""
    before: int = 0
    after: int = 0
    line_format: str = "{name}{mark}{number}{mark} {text}"
    only_matches: bool = False
    multiline: bool = False
    offset: int = 0

    def compiled(self) -> re.Pattern[str]:
        flags = re.IGNORECASE if self.ignore_case else re.NOFLAG
        return re.compile(self.pattern, flags | re.DOTALL | re.MULTILINE)


def lines_with_matches(file: TextIO, search: Search) -> Iterator[tuple[str, list[str]]]:
    """Each line of a text file, with what matches in it."""
    pattern = search.compiled()
    if not search.multiline:
        for line in takewhile(lambda line: "\0" not in line, file):
            text = line.rstrip("\n")
            yield text, [found[0] for found in pattern.finditer(text)]
    elif "\0" not in (content := file.read(MAX_MULTILINE_CHARACTERS)):
        matches: dict[int, list[str]] = {}
        number = position = 0
        for found in pattern.finditer(content):
            number += content.count("\n", position, found.start())
            position = found.start()
            for offset, piece in enumerate(found[0].removesuffix("\n").split("\n")):
                matches.setdefault(number + offset, []).append(piece)
        for number, text in enumerate(content.removesuffix("\n").split("\n")):
            yield text, matches.get(number, [])


def content_lines(name: str, file: TextIO, search: Search) -> Iterator[str]:
    def shown(mark: str, number: int, text: str) -> str:
        text = text[:MAX_LINE_CHARACTERS]
        return search.line_format.format(name=name, mark=mark, number=number, text=text)

    before: deque[str] = deque(maxlen=search.before)
    show_until = 0
    for number, (text, matches) in enumerate(lines_with_matches(file, search), start=1):
        if matches:
            yield from before
            before.clear()
            yield from (shown(":", number, t) for t in (matches if search.only_matches else [text]))
            show_until = number + search.after
        elif number <= show_until:
            yield shown("-", number, text)
        elif search.before:
            before.append(shown("-", number, text))


def output(name: str, path: str, search: Search) -> Iterator[str]:
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        if search.mode == "content":
            yield from content_lines(name, file, search)
        elif count := sum(bool(matches) for _, matches in lines_with_matches(file, search)):
            yield f"{name}:{count}" if search.mode == "count" else name


def main() -> None:
    signal.alarm(int(sys.argv[1]))
    job = json.loads(input())
    search = Search(**job["search"])
    try:
        search.compiled()
    except (re.error, RecursionError, OverflowError) as error:
        print(json.dumps({"error": str(error)}))
        return
    lines = (line for name, path in job["files"].items() for line in output(name, path, search))
    wanted = islice(lines, search.offset, search.offset + search.max_lines)
    print(json.dumps({"lines": list(wanted)}))


if __name__ == "__main__":
    main()
