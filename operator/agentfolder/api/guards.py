"""The spec's `tools`, `budget` and `tests`: what an agent may do and spend, and must pass."""

from typing import Annotated

from pydantic import Field

from agentfolder.api.base import Label, StrictModel, matching
from agentfolder.api.model import Dollars

ToolPatterns = Annotated[
    list[Annotated[str, matching("[!-~]+", "a tool's name or a glob, without spaces", 256)]],
    Field(max_length=256),
]
# JSON's numbers are exact up to here.
DailyTokens = Annotated[int, Field(ge=0, le=2**53 - 1)]
Tag = Annotated[str, Field(min_length=1, max_length=128)]


class ToolsSpec(StrictModel):
    ask: ToolPatterns = Field(default_factory=list)
    """Tools whose every call waits for a person's approval, in subagents and scripts too. Each
    is a name that the model sees, or a glob such as shop__refund*."""
    deny: ToolPatterns = Field(default_factory=list)
    """Tools that are not offered, and are refused if called. This wins over ask."""
    approvers: Annotated[list[Label], Field(max_length=256)] | None = None
    """The names in a2a.callers that may approve, beside admins. Omitted: the run's own caller."""


class BudgetSpec(StrictModel):
    daily_tokens: DailyTokens | None = None
    """The most tokens that all runs may use in a UTC day, over all replicas."""
    daily_tokens_per_caller: DailyTokens | None = None
    """The same for the runs of each caller."""
    daily_usd: Dollars | None = Field(default=None, alias="dailyUSD")
    """The most dollars that all runs may cost in a UTC day. The model's prices must be known."""


class TestsSpec(StrictModel):
    threshold: Annotated[float, Field(ge=0, le=1)] = 1.0
    """The score that every case must reach, from 0 to 1; 1 when omitted."""
    runs: Annotated[int, Field(ge=1, le=50)] | None = None
    """How often each case runs. Omitted: as the case says, else 3 times."""
    tags: Annotated[list[Tag], Field(max_length=64)] = Field(default_factory=list)
    """Run only the cases that have one of these tags. Omitted: all."""
    real_tools: bool = False
    """Call the real MCP servers and remote agents where a case has no mock for them."""
    timeout_seconds: Annotated[int, Field(ge=1, le=86400)] = 600
    """How long all the cases together may take; 600 when omitted."""
