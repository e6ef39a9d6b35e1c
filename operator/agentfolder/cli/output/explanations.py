"""What each finding code means, as the docstring under it says."""

import ast
import inspect
import itertools
from enum import StrEnum


def explanations(codes: type[StrEnum]) -> dict[str, str]:
    """Python keeps no docstring for an enum's members, so they are read from the source."""
    [definition] = ast.parse(inspect.getsource(codes)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in itertools.pairwise(definition.body):
        match pair:
            case ast.Assign(value=ast.Constant(str(code))), ast.Expr(ast.Constant(str(text))):
                found[code] = " ".join(text.split())
    return found
