"""Random changes to files: of bytes, of tokens, of nesting, and long repetitions."""

import posixpath
import re

from agentfolder.folder.limits import MAX_FILE_BYTES, MAX_FILES

_TOKEN = re.compile(rb"[\w-]+|[ \t]+|.", re.DOTALL)
_VALUE = re.compile(rb"(?<=[:=] ).+")
_ODD_TEXT = (
    *"\0\t\n\r \"'`\\/{}[]()<>:;,#*&!|-=@$%?~.0",
    *"\x85\xa0\u0130\u0663\xb2\u201c\u2028\ufeff\U0001f600",
    *("---\n", "...\n", "\n  ", "\n- ", "? ", ": ", "<<: ", "&a ", "*a", "!!str ", "|\n ", "```"),
    *("${", "$(", "{{", "}}", "**", "../", "\\u", "\\ud800", "\\U00110000", "\\0", "\\\n"),
)
_ODD_BYTES = (*(text.encode() for text in _ODD_TEXT), b"\xff", b"\xed\xa0\x80")
_ODD_VALUES = (
    *b'null ~ true 0 -1 0x1 0b_ 1_ 1.5 1e999 .inf .nan [] {} [[a]] [null] "" "\\0"'.split(),
    *(b"{a: b}", b"[{a: b}]", b"&a [*a]", b"9" * 5000, b"0x" + b"f" * 5000),
)
_BRACKETS = (
    *(b"[ ]", b"{ }", b"( )", b'" "', b"' '", b"` `", b"{{ }}", b"$( )", b"${a:- }", b'"$( )"'),
    *(b"f( )", b"a{ }", b"{a, }", b'{"a": }', b"<( )", b"$(( ))"),
)
# Long inputs are rare, since one of them takes the time of a thousand short ones.
_SHARE_OF_LONG_INPUTS = 0.03


class Mutator:
    """Changes files at random, with pieces of `donors` as its vocabulary."""

    def __init__(self, random, donors, longest=MAX_FILE_BYTES):
        self._random, self._longest = random, longest
        self._lines = sorted({line for text in donors for line in text.splitlines(keepends=True)})
        self._tokens = sorted({token for text in donors for token in _TOKEN.findall(text)})
        self._values = sorted({value for text in donors for value in _VALUE.findall(text)})

    def mutated(self, files, paths):
        """A copy of `files` in which some of `paths` are changed."""
        files, choice = dict(files), self._random.choice
        small = (self._flip, self._cut, self._insert, self._retoken, self._revalue, self._add_line)
        for _ in range(choice((1, 1, 1, 2, 2, 4))):
            path = choice(paths)
            files[path] = choice((*small, self._wrap))(files[path])
        if self._random.random() < _SHARE_OF_LONG_INPUTS:
            for path in self._random.sample(paths, min(len(paths), choice((1, 1, 2)))):
                change = choice((self._repeat, self._repeat, self._repeat_numbered, self._nest))
                files[path] = change(files[path])
            if self._random.random() < 0.1:
                files |= self._copies(files, choice(paths))
        return files

    def _span(self, text, pattern=_TOKEN, most=3):
        """The start and the end of a few tokens in a row."""
        spans = [found.span() for found in pattern.finditer(text[:10_000])] or [(0, 0)]
        first = self._random.randrange(len(spans))
        last = min(first + self._random.randrange(most), len(spans) - 1)
        return spans[first][0], spans[last][1]

    def _piece(self):
        return self._random.choice(self._random.choice((_ODD_BYTES, self._tokens)))

    def _flip(self, text):
        at = self._random.randint(0, len(text))
        return text[:at] + self._random.randbytes(1) + text[at + 1 :]

    def _cut(self, text):
        start, end = self._span(text, most=8)
        return text[:start] + text[end:]

    def _insert(self, text):
        at = self._random.choice(self._span(text))
        return text[:at] + self._piece() + text[at:]

    def _retoken(self, text):
        start, end = self._span(text, most=1)
        return text[:start] + self._piece() + text[end:]

    def _revalue(self, text):
        start, end = self._span(text, _VALUE, most=1)
        values = self._random.choice((_ODD_VALUES, self._values or _ODD_VALUES))
        return text[:start] + self._random.choice(values) + text[end:]

    def _add_line(self, text):
        at = text.rfind(b"\n", 0, self._span(text)[1]) + 1
        return text[:at] + self._random.choice(self._lines) + text[at:]

    def _wrap(self, text, depth=1):
        start, end = self._span(text, self._random.choice((_TOKEN, _VALUE)), most=1)
        opener, closer = self._random.choice(_BRACKETS).split()
        closer *= self._random.random() < 0.7
        return text[:start] + opener * depth + text[start:end] + closer * depth + text[end:]

    def _nest(self, text):
        return self._wrap(text, self._random.choice((60, 70, self._count(text, 8))))

    def _repeat(self, text):
        start, end = self._unit(text)
        unit = self._random.choice((text[start:end], self._piece(), self._piece() + self._piece()))
        return text[:start] + unit * self._count(text, len(unit)) + text[start:]

    def _repeat_numbered(self, text):
        """Repeats that differ, as the keys of a map must."""
        start, end = self._unit(text)
        word = self._random.choice([*re.finditer(rb"\w+|$", text[start:end])])
        head, tail = text[start : start + word.end()], text[start + word.end() : end]
        numbers = range(self._count(text, end - start + 6))
        return text[:start] + b"".join(b"%b%d%b" % (head, n, tail) for n in numbers) + text[start:]

    def _unit(self, text):
        return self._span(text, self._random.choice((_TOKEN, re.compile(rb".*\n"))), most=5)

    def _count(self, text, unit_bytes):
        """How many repeats fill the file, or a part of it."""
        room = max(self._longest - len(text), 0) // self._random.choice((1, 8, 8, 64, 64))
        return room // max(unit_bytes, 1)

    def _copies(self, files, path):
        """Many copies of a file, or of one of the directories above it."""
        segments = path.split("/")
        top = "/".join(segments[: self._random.randint(1, len(segments))])
        stem, extension = posixpath.splitext(top)
        below = {p.removeprefix(top): files[p] for p in files if f"{p}/".startswith(f"{top}/")}
        size = sum(max(len(content), 500) for content in below.values())
        count = min(self._longest // size, (MAX_FILES - len(files)) // len(below))
        return {
            f"{stem}{n}{extension}{rest}": content.replace(b"\nname: ", b"\nname: n%d" % n, 1)
            for n in range(count)
            for rest, content in below.items()
        }
