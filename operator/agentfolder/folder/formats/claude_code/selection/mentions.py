"""The words of a prompt, a command or a script that could be paths, and how each is used."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

# A variable or a command's output, as in `$PWD/` or `$(git rev-parse --show-toplevel)/`.
_ROOT = r"""(?:\$(?!\{?HOME\b)(?:\w++|\{[^}\n]{1,100}\})|\))["']?/"""
_INTERPRETER = r"\b(?:python3?|node|bun|deno|tsx|ruby|perl|php|bash|sh|source|run) +[\"']?"
_WORD = re.compile(rf"(?P<run>{_INTERPRETER})?(?P<root>{_ROOT})?(?P<path>(?>[\w./@+-]|\\ )++)")
_WITH_SPACES = re.compile(rf"""["'`](?P<root>{_ROOT})?(?P<path>[\w./+-]++ [\w./+ -]++)(?=["'`])""")
_LINK = re.compile(r"\]\((?:<([^>\n]{1,500})>|([^)\s#]{1,500}))|^\[[^]\n]+\]: *([^\s#]+)", re.M)
_OPENED = re.compile(
    r"""(?:\b(?:open|readFile\w*)\([^"'\n]{0,80}["']|(?:\bcat| <) +["']?)([\w./-]++)"""
)
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: +(?:run|-[\w-]++))* +([\w:.-]+)")
_PYTHON_MODULE = re.compile(r"(?:^[ \t]*+(?:from|import)|\s-m) +(\w+)", re.MULTILINE)


class Mention(NamedTuple):
    path: str
    is_import: bool = False
    """As in `@docs/style.md`."""
    is_explicit: bool = False
    """It is a link, is opened, or starts at a variable such as `${CLAUDE_PROJECT_DIR}`."""
    is_run: bool = False
    """It follows an interpreter, or starts with `./` or `../`."""


def mentions(text: str) -> list[Mention]:
    return list(dict.fromkeys(_mentions(text)))


def python_modules(text: str) -> list[str]:
    """The top-level modules that a script imports, or that a command runs with `-m`."""
    return list(dict.fromkeys(_PYTHON_MODULE.findall(text)))


def package_scripts(text: str) -> list[str]:
    """The names that a command runs from `package.json`, as in `npm run lint`."""
    return _PACKAGE_SCRIPT.findall(text)


def _mentions(text: str) -> Iterator[Mention]:
    for run, root, word in _WORD.findall(text):
        path = word.replace("\\ ", " ").removeprefix("@").rstrip(".")
        is_run = bool(run) or path.startswith(("./", "../"))
        yield Mention(path, word.startswith("@"), bool(root), is_run)
    for root, path in _WITH_SPACES.findall(text):
        yield Mention(path, is_explicit=bool(root))
    for path in _OPENED.findall(text):
        yield Mention(path, is_explicit=True)
    for targets in _LINK.findall(text):
        yield Mention(unquote("".join(targets)).removeprefix("/"), is_explicit=True)
