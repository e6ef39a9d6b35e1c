"""Small folders for the validator's tests, and short ways to state what it should find."""

import json

from agentfolder.folder.files import Folder
from agentfolder.folder.loading import load

HEAD = "name: desk\ndescription: Answers questions.\n"


def report_of(files, **options):
    """The validator's report. Text is saved as UTF-8, and a dict as indented JSON."""
    return load(Folder({path: as_bytes(content) for path, content in files.items()}), **options)


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=1)
    return content if isinstance(content, bytes) else content.encode()


def markdown(frontmatter, body="Answer."):
    return f"---\n{frontmatter}\n---\n{body}\n"


def adam(frontmatter="", body="Answer.", **files):
    """An adam folder whose extra frontmatter starts on line 4."""
    return {"instructions.md": markdown(HEAD + frontmatter, body), **files}


def assert_printable(report):
    """What holds for the report on any bytes."""
    for_runtimes = (finding for _, finding in report.requirements.runtime_findings)
    for finding in (*report.findings, *for_runtimes):
        assert (finding.path + finding.message).isprintable(), finding
        assert len(finding.message) < 1000, finding.message[:1000]
        assert finding.line is None or finding.line >= 1, finding
    assert report.valid or report.definition is None


def brief(findings):
    """Each finding as a line, such as `error UnknownTool instructions.md:4`."""
    return [f"{finding.severity} {finding.code} {finding.place}" for finding in findings]


def found_in(files, **options):
    return brief(report_of(files, **options).findings)


def definition_of(files, **options):
    report = report_of(files, **options)
    assert report.definition, report.findings
    return report.definition


def for_runtime(report, runtime):
    return brief(f for where, f in report.requirements.runtime_findings if where == runtime)


def permissions_of(files):
    return {need.permission for need in report_of(files).requirements.permissions}
