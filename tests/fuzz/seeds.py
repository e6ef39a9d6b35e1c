"""The inputs that the fuzzer starts from: the examples, and what the tests give the parsers."""

import ast
import re
from functools import cache
from pathlib import Path

from agentfolder.folder.disk import load_directory
from tests.support.inputs.eval_cases import case, regex, server, used
from tests.support.inputs.folder_cases import CASES, files_of
from tests.support.inputs.folder_reports import adam, as_bytes, markdown

ROOT = Path(__file__).parents[2]
_RULE_TESTS = (
    "tests/unit/folder/claude_code/test_permission_rules.py",
    "tests/unit/folder/test_allowed_tools.py",
    "tests/server/projects/test_folder_rules.py",
    "tests/server/projects/test_project_shell.py",
)
_LARGEST_FILE = 5000

# What no example has: a case.yaml, every type of grader, and mocks that expect and insert.
_CASE_YAML = """\
schema_version: "1.1"
name: refunds
tags: [smoke, slow]
runs: 2
execution:
  prompt: Refund order 12.
  max_turns: 5
  env: {EVAL_MODE: strict}
graders:
- {name: a, type: llm, criteria: Kind., focus: {source: file, path: a.md}, weight: 0.5}
- name: b
  type: tool_order
  before: {tool: mcp__shop__find, input_match: '"id":"12"'}
  after: shop__refund
- name: c
  type: ends_with
  ending: approval
  tool: shop__refund
- {name: d, type: file_exists, path: "*.md", exists: false}
"""
_SUITE = case(
    frontmatter="tags: a, b\ntimeout_seconds: 60",
    counts=regex("a+", "flags: i\nmatch: count:2\ntarget: trace"),
    loads=used("load_skill", "input_match: tone\nmin: 1\nmax: 2"),
) | {
    "evals/refunds/case.yaml": _CASE_YAML,
    "evals/refunds/mocks/shop/refund.md": markdown(
        "error: true\nexpect:\n  id: /^1/i\n  sum: number\n  items.0: [1, 2.5, true, a]",
        "{{input.id}} {{file:orders/a.json}} {{file:orders/{input.id}.json}}",
    ),
    "evals/mocks/shop/orders/a.json": "{}",
    "evals/mocks/shop/_tools.json": {
        "result": {"tools": [{"name": "refund", "description": "D", "inputSchema": {"a": 1}}]}
    },
}


@cache
def folders():
    """Each is a dict of bytes by path."""
    examples = [*ROOT.glob("examples/*/agent"), *ROOT.glob("examples/*/folder")]
    found = [load_directory(path)[0].files for path in sorted(examples)]
    found += map(files_of, CASES)
    found += [adam(**server(), **_SUITE) | {"skills/tone.md": markdown("description: D")}] * 5
    encoded = ({path: as_bytes(files[path]) for path in sorted(files)} for files in found)
    return [files for files in encoded if all(len(v) < _LARGEST_FILE for v in files.values())]


def rules_and_calls():
    """Every rule and command line that the tests of rules spell out, each beside some others."""
    trees = (ast.parse((ROOT / path).read_bytes()) for path in _RULE_TESTS)
    constants = (n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant))
    texts = sorted({text for text in constants if isinstance(text, str) and text.isascii()})
    rules = [text for text in texts if re.fullmatch(r"\w+\(.*\)|mcp__.*", text)]
    commands = [text for text in texts if re.match(r"[^A-Z\s(]+ ", text)]
    paths = [text for text in texts if re.fullmatch(r"[^\s(]*/[^\s(]*", text)]
    return [
        {
            "rules": "".join(f"{rule}\n" for rule in rules[n % 29 :: 29]).encode(),
            "command": command.encode(),
            "path": paths[n % len(paths)].encode(),
        }
        for n, command in enumerate(commands)
    ]
