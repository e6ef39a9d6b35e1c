"""Hints for findings, taken from the docstrings of their codes."""

import ast
import inspect
import itertools
from enum import StrEnum
from functools import cache

from agentfolder.folder.codes import FolderCode


def hint_for(code: str) -> str:
    """The fix that a code's docstring advises, after its first sentence has given the cause."""
    return _all_explanations().get(code, "").partition(". ")[2]


@cache
def _all_explanations() -> dict[str, str]:
    # Imported late, since only a finding that is shown with its source needs them.
    from agentfolder.plan.codes import AgentCode
    from agentfolder.server.codes import ServerCode

    return explanations(ServerCode) | explanations(AgentCode) | explanations(FolderCode)


def explanations(codes: type[StrEnum]) -> dict[str, str]:
    """The docstring of each code, read from the source: Python keeps none for enum members."""
    [definition] = ast.parse(inspect.getsource(codes)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in itertools.pairwise(definition.body):
        match pair:
            case ast.Assign(value=ast.Constant(str(code))), ast.Expr(ast.Constant(str(text))):
                found[code] = " ".join(text.split())
    return found
