"""Whole folders from cases/, each with its verdict.

A case has `name`, `format`, `files` and `valid`. It may add `agent` (the name), `errors` and
`warnings` (each must match some finding), `quiet` (no finding), `requires` and `never` (texts that
no finding may hold). A file is text, `{base64: ...}` or `{repeat: [prefix, unit, count, suffix]}`.
"""

import pytest

from tests.support.inputs.folder_cases import CASES, files_of
from tests.support.inputs.folder_reports import report_of


def matches(expected, finding):
    return (
        expected.get("path", finding.path) == finding.path
        and expected.get("line", finding.line) == finding.line
        and expected.get("mentions", "").lower() in finding.message.lower()
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_verdict(case):
    report = report_of(files_of(case))

    assert (report.valid, report.format) == (case["valid"], case["format"]), report.findings
    assert report.name == case.get("agent", report.name)
    assert (report.definition is not None) == (report.valid and report.format != "gibson")
    for severity in ("error", "warning"):
        findings = [finding for finding in report.findings if finding.severity == severity]
        for expected in case.get(f"{severity}s", []):
            assert any(matches(expected, finding) for finding in findings), (expected, findings)
    if case.get("quiet"):
        assert report.findings == ()
    needs = report.requirements
    required = {
        "permissions": {need.permission for need in needs.permissions},
        "env": {need.name for need in needs.variables + needs.model_variables},
    }
    for key, expected in case.get("requires", {}).items():
        assert required[key] == set(expected)
    for secret in case.get("never", []):
        assert secret not in repr((report.findings, needs))
