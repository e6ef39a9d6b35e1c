"""Read a folder from disk."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.disk.reader import (
    EVERYTHING,
    DirectoryReader,
    left_out_note,
    read_directory,
)
from agentfolder.folder.disk.shared import SharedFiles, join, paths_given_by, real_paths_of
from agentfolder.folder.disk.tree import DiskDirectory, Selection
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, errors_in, in_order
from agentfolder.folder.formats.registry import FORMATS, detect
from agentfolder.folder.loading import load
from agentfolder.folder.report import Report

__all__ = ["load_directory", "read_directory"]


def load_directory(
    path: Path,
    *,
    format: str | None = None,
    entry: str | None = None,
    default_name: str | None = None,
    is_snapshot: bool = False,
    shared: Sequence[SharedFiles] = (),
) -> tuple[Folder, Report]:
    """Reads and loads a folder: the files that its format selects, or all of a snapshot's.

    The format sees the `shared` files as it selects, since they may need others, but it cannot
    leave them out. Without `default_name`, an agent whose files hold no name is named for its
    directory.
    """
    real = os.path.realpath(path)
    root = DiskDirectory((real,), added=real_paths_of(shared))
    selection = EVERYTHING if is_snapshot else _select(root, format, entry or None)
    reader = DirectoryReader(real, selection)
    folder, of_shared = join(path, reader.read(), shared)
    # No warning that a path is left out holds if a shared directory gives it.
    given = paths_given_by(shared)
    of_own = (*reader.log.findings, *selection.findings)
    findings = [*of_shared, *errors_in(of_own), *(f for f in of_own if f.path not in given)]
    name = default_name or os.path.basename(os.path.abspath(path))
    if not name or not name.isprintable():
        name = "agent"
    report = load(folder, format=format, entry=entry, default_name=name, is_snapshot=is_snapshot)
    if errors_in(findings):
        report = report._replace(definition=None, findings=report.findings if folder.files else ())
    findings += (_with_fix_for_path(f) if f.path in given else f for f in report.findings)
    if fix := selection.advice or (not format and _format_that_selects(root)):
        findings = [_with_fix_for_size(finding, fix) for finding in findings]
    notes = [left_out_note(reader.left_out, selection), *(each.left_out for each in shared)]
    left_out = "; ".join(filter(None, notes))
    return folder, report._replace(findings=in_order(findings), left_out=left_out)


def _select(root: DiskDirectory, format: str | None, entry: str | None) -> Selection:
    format = format or detect(root)
    if not (format and FORMATS[format].selects_in):
        return EVERYTHING
    selection: Selection = import_module(f"{FORMATS[format].package}.selection").select(root, entry)
    return selection


def _format_that_selects(root: DiskDirectory) -> str | None:
    """Advice for a repository that is read whole, although another format would read less."""
    for format in FORMATS.values():
        if format.selects_in and format.selects_in(root):
            return f"with --format {format.name}, only the agent's files are taken"
    return None


def _with_fix_for_path(finding: Finding) -> Finding:
    """Moving a shared file, as the format advises, would break it for the other agents."""
    if finding.code == FolderCode.FILE_IGNORED:
        return finding._replace(message=f"{finding.message} (or change the PATH of --with)")
    return finding


def _with_fix_for_size(finding: Finding, fix: str) -> Finding:
    if finding.code in (FolderCode.FOLDER_TOO_LARGE, FolderCode.FILE_TOO_LARGE):
        return finding._replace(message=f"{finding.message}; {fix}")
    return finding
