"""Search files for a regular expression, which can take exponential time."""

import json
import os
import re
import signal
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

MAX_LINE_CHARACTERS = 500


def search(path: str, name: str, pattern: re.Pattern[str], context: int) -> Iterator[str]:
    before: deque[str] = deque(maxlen=context)
    show_until = 0
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        for number, line in enumerate(file, start=1):
            if "\0" in line:
                return
            text = line.rstrip("\n")
            if pattern.search(text):
                yield from before
                before.clear()
                yield f"{name}:{number}: {text[:MAX_LINE_CHARACTERS]}"
                show_until = number + context
            elif context:
                before.append(f"{name}-{number}- {text[:MAX_LINE_CHARACTERS]}")
                if number <= show_until:
                    yield before.pop()


def main() -> None:
    signal.alarm(int(sys.argv[1]))
    job = json.loads(input())
    try:
        pattern = re.compile(job["pattern"], re.IGNORECASE if job["ignore_case"] else 0)
    except (re.error, RecursionError, OverflowError) as error:
        print(json.dumps({"error": str(error)}))
        return
    lines = (
        line
        for name in job["files"]
        for line in search(os.path.join(job["root"], name), name, pattern, job["context"])
    )
    print(json.dumps({"lines": list(islice(lines, job["max_lines"]))}))


if __name__ == "__main__":
    main()
