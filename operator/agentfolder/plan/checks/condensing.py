"""Cut a folder's findings down to those that a status can list, and a count of the others."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from agentfolder.api.status import MAX_FINDINGS
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.findings import Finding, FindingGroup, count_of, in_order
from agentfolder.folder.report import Report
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.reasons import Problem

_MOST_LISTED = 4 * MAX_FINDINGS

Label = TypeVar("Label", bound=Hashable)


def condensed(folder: CheckedFolder) -> CheckedFolder:
    """The folder with little more than what can reach the status of any Agent."""
    if (report := folder.report) is None:
        return folder
    kept = _kept(_with_case_tags(report))
    findings = {each: stand_in for (_, each), stand_in in kept.items()}
    findings |= {each: each for each in _answerable(report)}
    of_runtimes = _kept(report.requirements.runtime_findings)
    report = report._replace(
        findings=_among(findings, report.findings),
        requirements=report.requirements._replace(
            runtime_findings=tuple((runtime, each) for (runtime, _), each in of_runtimes.items())
        ),
        contents=(),
        cases=tuple(case._replace(faults=_among(findings, case.faults)) for case in report.cases),
    )
    problems = (Problem(why, findings[each]) for why, each in folder.problems if each in findings)
    return replace(folder, report=report, problems=tuple(problems))


def _answerable(report: Report) -> set[Finding]:
    """The findings that a spec or a profile can take back one by one."""
    skipped = {each for server in report.requirements.servers for each in server.skip_warnings}
    return skipped | {f for f in report.findings if f.code == FolderCode.SERVER_SECRET_USED}


def _with_case_tags(report: Report) -> Iterator[tuple[frozenset[object], Finding]]:
    """The other findings, each with the tags of its cases, which decide if it becomes an error."""
    alone: dict[object, frozenset[object]] = {}
    tags: dict[Finding, frozenset[object]] = {}
    for case in report.cases:
        own = alone.setdefault(case.tags, frozenset([case.tags]))
        for fault in case.faults:
            tags[fault] = tags[fault] | own if fault in tags else own
    answerable, untagged = _answerable(report), frozenset[object]()
    return ((tags.get(f, untagged), f) for f in report.findings if f not in answerable)


def _kept(labelled: Iterable[tuple[Label, Finding]]) -> dict[tuple[Label, Finding], Finding]:
    """The first findings of each label and severity, and one that stands for the rest."""
    groups: defaultdict[tuple[Label, str], list[Finding]] = defaultdict(list)
    for label, finding in labelled:
        groups[label, finding.severity].append(finding)
    listed = min(MAX_FINDINGS, _MOST_LISTED // max(len(groups), 1))
    return {
        (label, finding): finding
        for (label, _), group in groups.items()
        for finding in _shortened(group, listed)
    }


def _shortened(group: list[Finding], listed: int) -> Collection[Finding]:
    """The one that was found first stays first, since it may give the Ready condition's message."""
    first, *others = dict.fromkeys([group[0], *in_order(group)])
    if not (rest := others[listed:]):
        return [first, *others]
    # A profile's finding can take the place of one with this code.
    stand_in = min(rest, key=lambda finding: finding.code == FolderCode.TOO_MANY_FINDINGS)
    return [first, *others[:listed], FindingGroup.of(stand_in, count_of(rest))]


def _among(kept: Mapping[Finding, Finding], findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(kept[each] for each in findings if each in kept)
