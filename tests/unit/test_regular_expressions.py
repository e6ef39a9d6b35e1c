"""Every pattern means the same in Debian 12's Python, 3.11.2, as in later ones.

Before 3.11.5, a possessive group such as `(?:ab)*+` keeps what its last, failed try has read.
`(?>ab)*+` does not, and is otherwise the same.
"""

import re
from importlib import import_module
from pathlib import Path
from re import _constants, _parser

import pytest

SOURCE = Path(__file__).parents[2] / "operator"
POSSESSIVE_GROUP = re.compile(r"\)([*+?]|\{[0-9,]+\})\+")
MODULES = sorted(
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in SOURCE.rglob("*.py")
    if POSSESSIVE_GROUP.search(path.read_text())
)
SAFE = ("ANY", "ATOMIC_GROUP", "IN", "LITERAL", "NOT_LITERAL")


def has_unsafe_repeat(tree):
    if not isinstance(tree, _parser.SubPattern | list | tuple):
        return False
    if len(tree) == 2 and tree[0] is _constants.POSSESSIVE_REPEAT:
        repeated = tree[1][2]
        if len(repeated) > 1 or repeated[0][0].name not in SAFE:
            return True
    return any(map(has_unsafe_repeat, tree))


def test_the_check_tells_the_two_apart():
    assert has_unsafe_repeat(_parser.parse("x(y|(?:a+b)*+)"))
    assert not has_unsafe_repeat(_parser.parse("x(y|(?>a++b)*+)"))


@pytest.mark.parametrize("module", MODULES)
def test_a_possessive_group_is_atomic(module):
    patterns = [each for each in vars(import_module(module)).values() if type(each) is re.Pattern]
    assert patterns
    assert [
        p.pattern for p in patterns if has_unsafe_repeat(_parser.parse(p.pattern, p.flags))
    ] == []
