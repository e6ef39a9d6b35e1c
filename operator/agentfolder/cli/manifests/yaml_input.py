"""Reading YAML files as kubectl does, and remembering where each value stood."""

import json
import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from agentfolder.cli.errors import CommandError, LineError
from agentfolder.folder.limits import CHARACTERS_PER_VALUE

STANDARD_INPUT = "-"
MAX_DEPTH = 100
MAX_NODES_THROUGH_ALIASES = 1_000_000

_TAG = "tag:yaml.org,2002:"
_TRUE = ("y", "yes", "on", "true")
_FLOAT = r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]+)?"
_INTEGER = r"[-+]?(0x[0-9a-fA-F]+|0b[01]+|0[0-7]*|[1-9][0-9_]{0,30})"
_FIXES = {
    "{{": "if this is a Helm template, pipe the output of helm template to -f -",
    "\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "replace the no-break space, here or just above, with a plain one",
    "```": "remove the ``` lines",
}


class _Loader(yaml.CSafeLoader):
    """A loader with kubectl's types: `y` and `1e3` are not text, while dates and `12:30` are."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012 - PyYAML's own class attribute


for _name, _pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "[yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF|[tT]rue|TRUE|[fF]alse|FALSE",
    "int": _INTEGER,
    "float": _FLOAT,
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"({_pattern})$"), None)
_Loader.add_constructor(f"{_TAG}bool", lambda _, node: node.value.lower() in _TRUE)


class YamlDocument(NamedTuple):
    """One document of a YAML file: its value, and the nodes that know each line."""

    value: Any
    file: str
    node: yaml.Node

    def node_at(self, steps: Sequence[str | int]) -> tuple[int, yaml.Node]:
        """The line and the value of a field, or of its nearest ancestor that is written out."""
        line, node = self.node.start_mark.line, self.node
        for step in steps:
            if not (child := _children(node).get(step)):
                break
            line, node = child
        return line + 1, node


@cache
def _children(node: yaml.Node) -> dict[str | int, tuple[int, yaml.Node]]:
    """The line and the value of each key or item. Cached, so that many look-ups stay linear."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key.start_mark.line, item) for key, item in node.value}
    items = node.value if isinstance(node, yaml.SequenceNode) else ()
    return {index: (item.start_mark.line, item) for index, item in enumerate(items)}


def read_documents(file: str) -> list[YamlDocument]:
    name = "<stdin>" if file == STANDARD_INPUT else file
    try:
        content = sys.stdin.buffer.read() if file == STANDARD_INPUT else Path(file).read_bytes()
        _check_complexity(content)
        documents = [
            YamlDocument(_plain(node), name, node) for node in yaml.compose_all(content, _Loader)
        ]
    except OSError as problem:
        raise CommandError(f"cannot read {name}: {problem.strerror}") from None
    except yaml.MarkedYAMLError as problem:
        raise _syntax_error(problem, name, content) from None
    except yaml.YAMLError:
        raise CommandError(f"{name} is not text in UTF-8; save it as that") from None
    except (ValueError, TypeError, AttributeError, LookupError):
        raise CommandError(f"{name} has a !!tag or a key that Kubernetes cannot read") from None
    return [document for document in documents if document.value is not None]


def read_map(file: str) -> dict[str, Any]:
    match read_documents(file):
        case []:
            return {}
        case [YamlDocument(value=dict(value))]:
            return value
    raise CommandError(f"{file} must hold one YAML map, with lines like `key: value`")


def _plain(node: yaml.Node) -> Any:
    """A node's value as the API server gets it, through JSON: every key is text."""
    return json.loads(json.dumps(_Loader("").construct_document(node)))


def _check_complexity(content: bytes) -> None:
    """Refuse deep nesting, which would crash the C parser, and aliases that multiply too far."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    nodes = through_aliases = 0
    for event in yaml.parse(content, _Loader):
        nodes += 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, first = opened.pop()
            sizes[anchor] = nodes - first
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) // CHARACTERS_PER_VALUE
            nodes += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            nodes += sizes.get(event.anchor, 0)
            through_aliases += sizes.get(event.anchor, 0)
        if len(opened) > MAX_DEPTH or through_aliases > MAX_NODES_THROUGH_ALIASES:
            problem = "too much nesting or too many aliases"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _syntax_error(problem: yaml.MarkedYAMLError, name: str, content: bytes) -> LineError:
    """A syntax error, without the parser's excerpt, which may hold a Secret."""
    line = problem.problem_mark.line if problem.problem_mark else 0
    nearby = b"".join(content.splitlines()[max(line - 1, 0) : line + 1])
    fix = next((fix for sign, fix in _FIXES.items() if sign.encode() in nearby), "correct the YAML")
    return LineError(name, line + 1, f"{problem.problem}; {fix}")
