"""The wanted revision: the pinned one, or else the one that the spec and the folder give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from agentfolder.api.status import Revision
from agentfolder.folder.findings import error, warning
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.checks.pinned import PIN_FIELD, revision_violations
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.planning import Plan, fall_back, make_plan
from agentfolder.plan.reasons import Problem, Reason, as_warnings, problems
from agentfolder.plan.revisions.gate import tests_of
from agentfolder.plan.revisions.history import History, has_failed_its_tests
from agentfolder.plan.revisions.revision import at_revision, is_same, revision_of
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import Program, Workload

StoredFolders = Mapping[str, CheckedFolder]
"""By snapshot."""


class Wanted(NamedTuple):
    """The wanted revision, its plan, and a history that has it."""

    plan: Plan
    """Its folder and problems are those that the status reports."""
    history: History
    number: int = 0
    """0 when an error leaves nothing to want."""


def wanted_revision(
    asked: Plan, history: History, stored: StoredFolders, values: SourceData
) -> Wanted:
    agent = asked.workload.agent
    if (number := agent.spec.pin_revision) is not None:
        history = history.with_retest(number, agent.retest)
        plan = _pinned_plan(asked, number, history, stored, values)
        return Wanted(plan, history, number if plan.snapshot else 0)
    plan = asked
    # Behind a gate, the last good folder with today's model would be a revision to pay tests for.
    if asked.snapshot is None and not tests_of(asked.workload, history):
        earlier = filter(None, (history.serving, history.get(history.deployed)))
        folders = (stored[each.snapshot] for each in earlier if each.snapshot in stored)
        if folder := next(folders, None):
            plan = fall_back(asked, folder, values)
    if plan.snapshot is None:
        return Wanted(plan, history)
    history, number = history.add(revision_of(plan.workload, plan.snapshot.id))
    history = history.with_retest(number, agent.retest)
    return Wanted(plan, history, number)


def _pinned_plan(
    asked: Plan, number: int, history: History, stored: StoredFolders, values: SourceData
) -> Plan:
    """The plan of the pinned revision. What is wrong with the folder is then only a warning."""
    agent, revision = asked.workload.agent, history.get(number)
    of_the_folder = as_warnings(asked.folder.problems)
    if (cause := _why_unusable(revision, asked, stored)) or revision is None:
        message = (
            f"revision {number} {cause}; pin another from agentfolder history, or remove the pin"
        )
        finding = error(AgentCode.PIN_UNUSABLE, PIN_FIELD, None, message)
        unusable = Problem(Reason.REQUIREMENTS_NOT_MET, finding)
        return replace(asked, problems=(unusable, *of_the_folder), snapshot=None)
    plan = make_plan(agent, stored[revision.snapshot], values, revision)
    breaches = problems(Reason.PROFILE_VIOLATION, revision_violations(agent, revision))
    found = (*breaches, *plan.problems, *of_the_folder, *_unused_edits(asked, revision))
    snapshot = None if breaches else plan.snapshot
    return replace(plan, folder=asked.folder, problems=found, snapshot=snapshot)


def _why_unusable(revision: Revision | None, asked: Plan, stored: StoredFolders) -> str:
    if revision is None:
        return "is not in status.history"
    if has_failed_its_tests(revision):
        return "failed its tests"
    if (folder := stored.get(revision.snapshot)) is None:
        return "has no snapshot any more"
    agent = asked.workload.agent
    is_builtin = Workload(at_revision(agent, revision), folder.report).program is Program.BUILTIN
    if agent.spec.tests and not (revision.served_order or is_builtin):
        return "has never served, and its runtime cannot run tests"
    return ""


def _unused_edits(asked: Plan, pinned: Revision) -> list[Problem]:
    snapshot = asked.folder.snapshot
    if snapshot and is_same(revision_of(asked.workload, snapshot.id), pinned):
        return []
    message = (
        f"revision {pinned.revision} is pinned, so the folder, model and image as they are now have"
        " no effect; remove the pin to roll them out"
    )
    finding = warning(AgentCode.REVISION_PINNED, PIN_FIELD, None, message)
    return [Problem(Reason.REQUIREMENTS_NOT_MET, finding)]
