"""Verdicts as text, JSON or GitHub annotations."""

import json
from collections.abc import Iterator, Sequence

from agentfolder.cli.terminal import counted, one_line, styled
from agentfolder.cli.verdict import Verdict
from agentfolder.folder.findings import Finding, errors_in


def as_json(verdicts: Sequence[Verdict], *, single: bool) -> str:
    if single:
        return json.dumps(verdicts[0].as_json(), indent=2)
    return json.dumps([{"subject": v.subject, **v.as_json()} for v in verdicts], indent=2)


def finding_lines(verdict: Verdict) -> Iterator[str]:
    for finding in verdict.findings:
        path, line = verdict.place(finding)
        yield headline(finding._replace(path=path, line=line))


def headline(finding: Finding) -> str:
    return f"{one_line(finding.place)}: {finding.severity}: {one_line(finding.message)}"


def summary(verdict: Verdict) -> str:
    errors = len(errors_in(verdict.findings))
    return styled(f"{verdict.subject}: {counted(errors, 'error')}")
