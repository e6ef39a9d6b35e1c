"""The rules for callers: what each may see and approve, and how much it may queue and spend."""

from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.api.agent import StepDetail
from agentfolder.api.guards import BudgetSpec
from agentfolder.server.caller import Caller
from agentfolder.server.runs.errors import OverLimitError
from agentfolder.server.store import spending
from agentfolder.server.store.records import Owner, RunRow

BUDGET_CAUSES = ("budget.dailyTokens", "budget.dailyUSD", "budget.dailyTokensPerCaller")


class Visibility(NamedTuple):
    """How much of a run a caller sees."""

    content: bool
    """Its messages, answer and usage. Without this, only its state and a waiting approval."""
    steps: StepDetail
    caller: bool


class CallerRules(NamedTuple):
    steps: StepDetail
    approvers: frozenset[str] | None
    """None is the run's own caller."""
    budget: BudgetSpec
    max_queued_runs: int

    @property
    def approver_names(self) -> str:
        """For people: who may approve a call that its own caller may not."""
        return " or ".join([*sorted(self.approvers or ()), "an admin"])

    def is_approver(self, caller: Caller) -> bool:
        """Whether the caller may approve the calls of every run."""
        return caller.admin or not caller.entries.isdisjoint(self.approvers or ())

    def may_approve(self, caller: Caller, run: RunRow) -> bool:
        return self.is_approver(caller) or (self.approvers is None and owns(caller, run))

    def visibility(self, caller: Caller, run: RunRow) -> Visibility:
        if caller.admin:
            return Visibility(content=True, steps="full", caller=True)
        is_own = owns(caller, run)
        return Visibility(is_own, self.steps if is_own else "none", self.is_approver(caller))


def owns(caller: Caller, run: RunRow) -> bool:
    return caller.id == run.owner.owner


class BudgetUse(NamedTuple):
    """One limit of the spec's `budget`, and how much of it is spent."""

    field: str
    limit: float
    used: float
    whose: str


def budget_use(budget: BudgetSpec, spent: spending.Spending) -> list[BudgetUse]:
    """An entry for each limit that is set."""
    rows = (
        ("dailyTokens", budget.daily_tokens, spent.tokens, "The agent"),
        ("dailyUSD", budget.daily_usd, spent.cost, "The agent"),
        ("dailyTokensPerCaller", budget.daily_tokens_per_caller, spent.caller_tokens, "The caller"),
    )
    return [
        BudgetUse(field, limit, used, whose)
        for field, limit, used, whose in rows
        if limit is not None
    ]


def check_budget(connection: Connection, budget: BudgetSpec, owner: Owner) -> None:
    """Raise OverLimitError if the agent or the owner has spent today's budget."""
    if not budget.as_json():
        return
    for field, limit, used, whose in budget_use(budget, spending.today(connection, owner)):
        if used >= limit:
            message = f"{whose} has reached budget.{field}, which is {limit:,.15g}."
            raise OverLimitError(f"{message} It starts anew at 00:00 UTC.", f"budget.{field}")
