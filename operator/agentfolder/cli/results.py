"""The result of validating a directory or an Agent, as the commands show it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agentfolder.folder.checks.paths import check_paths
from agentfolder.folder.disk import load_directory
from agentfolder.folder.disk.shared import SharedDirectory, SharedFiles, shared_file
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, errors_in, in_order
from agentfolder.folder.formats.server_overrides import with_overrides
from agentfolder.folder.formats.transports import override_path
from agentfolder.folder.report import Report
from agentfolder.folder.requirements import PermissionNeed, Runtime, VariableNeed
from agentfolder.typedefs import Json


class FileLocation(NamedTuple):
    """The file and line where the user can edit what a finding is about."""

    file: str
    line: int | None
    holder: str = ""
    """In a manifest, the object that the line is part of, such as `ConfigMap "helper"`."""


class ValidationResult(NamedTuple):
    """The findings for one folder or one Agent, with what is needed to show them."""

    subject: str
    """The directory as it was typed, or the Agent."""
    findings: tuple[Finding, ...]
    folder: Folder
    report: Report
    locate: Callable[[Finding], FileLocation]
    unchecked: tuple[str, ...] = ()
    """The Secrets that an Agent refers to and that were not at hand."""
    shared: Sequence[SharedFiles] = ()

    @property
    def valid(self) -> bool:
        return not errors_in(self.findings)

    def permissions(self, *, optional: bool = False) -> Iterator[PermissionNeed]:
        return (need for need in self.report.requirements.permissions if need.optional == optional)

    def variables(self, *, optional: bool = False) -> Iterator[VariableNeed]:
        requirements = self.report.requirements
        needs = (*requirements.variables, *requirements.model_variables)
        return (need for need in needs if need.optional == optional)

    def as_json(self) -> dict[str, Any]:
        permissions = {need.permission for need in self.permissions()}
        return {
            "valid": self.valid,
            "format": self.report.format or "",
            "name": self.report.name,
            "digest": self.report.digest,
            "findings": list(map(self._finding_as_json, self.findings)),
            "requires": {
                "permissions": sorted(permissions),
                "env": sorted({need.name for need in self.variables()}),
            },
            "contents": [content._asdict() for content in self.report.contents],
        }

    def _finding_as_json(self, finding: Finding) -> Json:
        """With shared directories, a path in the folder does not tell where the file is."""
        return finding._asdict() | ({"file": self.locate(finding).file} if self.shared else {})


def validate_directory(
    directory: Path,
    *,
    format: str | None,
    entry: str | None,
    runtime: Runtime,
    default_name: str | None = None,
    mcp_servers: Mapping[str, Json] | None = None,
    shared: Sequence[SharedFiles] = (),
) -> ValidationResult:
    """`mcp_servers` is a valid spec's `mcp.servers`."""
    folder, report = load_directory(
        directory, format=format, entry=entry, default_name=default_name, shared=shared
    )
    if mcp_servers and runtime is Runtime.BUILTIN:
        report = with_overrides(report, mcp_servers)
    of_runtime = [f for where, f in report.requirements.runtime_findings if where is runtime]
    return ValidationResult(
        str(directory),
        in_order([*report.findings, *of_runtime]),
        folder,
        report,
        partial(_locate, directory, [each.source for each in shared]),
        shared=shared,
    )


def validate_shared(shared: SharedFiles) -> ValidationResult:
    """What can be said of a shared directory without an agent: whether its files can be packed."""
    directory, findings = shared.source.directory, [*shared.findings, *check_paths(shared.folder)]
    report = Report(None, "", shared.folder.digest(), in_order(findings))
    locate = partial(_locate, directory, [])
    return ValidationResult(str(directory), report.findings, shared.folder, report, locate)


def _locate(directory: Path, shared: list[SharedDirectory], finding: Finding) -> FileLocation:
    is_in_spec = finding.path.startswith(override_path(""))
    file = shared_file(directory, shared, finding.path) or directory / finding.path
    return FileLocation(finding.path if is_in_spec else file.as_posix(), finding.line)
