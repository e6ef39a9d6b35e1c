"""Text with references to environment variables, whichever syntax its format spells them in."""

from collections.abc import Mapping
from typing import NamedTuple


class VariableReference(NamedTuple):
    name: str
    default: str | None = None
    """Used when the variable is unset or empty."""


class Template(NamedTuple):
    parts: tuple[str | VariableReference, ...] = ()

    @property
    def references(self) -> list[VariableReference]:
        return [part for part in self.parts if isinstance(part, VariableReference)]

    def expand(self, environment: Mapping[str, str]) -> str:
        """A variable without value or default gives nothing; requirements refuse that earlier."""
        return "".join(
            part if isinstance(part, str) else environment.get(part.name) or part.default or ""
            for part in self.parts
        )
