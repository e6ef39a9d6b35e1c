"""The result of loading a folder."""

from enum import StrEnum
from typing import NamedTuple

from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import Finding, errors_in
from agentfolder.folder.requirements import Requirements


class ContentKind(StrEnum):
    SKILL = "skill"
    SUBAGENT = "subagent"
    COMMAND = "command"
    MCP_SERVER = "mcpServer"
    HOOK = "hook"
    SCHEDULE = "schedule"
    TEST = "test"


class Content(NamedTuple):
    """A part of an agent that is in effect."""

    kind: ContentKind
    name: str
    path: str
    """The file that defines it."""


class ListedCase(NamedTuple):
    """A test case, with as much as is needed to choose it."""

    name: str
    tags: frozenset[str] | None
    """None if they cannot be read."""
    faults: tuple[Finding, ...] = ()
    """The warnings of the report that keep it from running."""


class Report(NamedTuple):
    format: str | None
    """A name in `registry.FORMATS`; None when it cannot be detected."""
    name: str
    """The key of the agent's stored runs; empty when it cannot be read."""
    digest: str
    findings: tuple[Finding, ...]
    """About the files alone, errors first."""
    requirements: Requirements = Requirements()
    definition: Definition | None = None
    """None when there are errors, and for a compiled program."""
    contents: tuple[Content, ...] = ()
    left_out: str = ""
    """A note on the paths of a directory that its format did not take."""
    cases: tuple[ListedCase, ...] = ()
    depends_on_name: bool = False
    """Another default name could change more than `name` and the definition."""

    @property
    def valid(self) -> bool:
        return not errors_in(self.findings)
