"""The advice to choose another format for a folder whose format was detected."""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.files import Directory
from agentfolder.folder.findings import Severity
from agentfolder.folder.formats.registry import FORMATS, Evidence, Format
from agentfolder.folder.messages import listed

_MOST_NAMED = 3


def advise_other_formats(context: LoadContext, root: Directory, detected: Format) -> None:
    """Warns on the folder itself, so that the advice is listed before those on its files."""
    evidence, log = detected.evidence(root), context.log
    # A lone warning of an ignored file gives this advice itself.
    if evidence is Evidence.DEPENDENCY or not (log.has_errors or len(log.findings) > 1):
        return
    for other in FORMATS.values():
        if other is detected or other.reads is None:
            continue
        readable = filter(other.reads(root), (path for path, _ in root.walk()))
        # A program's format counts its developers' files as used, which rules nothing out.
        uses_none = detected.own_image and log.has_errors
        unread = sorted(p for p in readable if uses_none or not context.used_files.covers(p))
        is_tie = evidence is Evidence.HINT and other.evidence(root) is Evidence.HINT
        if unread or is_tie:
            _report(context, _advice(detected, other, unread))


def _report(context: LoadContext, advice: str) -> None:
    """The error for a missing main file takes the advice, as it may be the whole fix."""
    findings = context.log.findings
    for index, each in enumerate(findings):
        if (each.severity, each.code, each.path) == (Severity.ERROR, FolderCode.FILE_MISSING, "."):
            findings[index] = each._replace(message=f"{each.message}; or, {advice}")
            return
    context.at(".").warn(FolderCode.FORMAT_IN_DOUBT, None, advice)


def _advice(detected: Format, other: Format, unread: list[str]) -> str:
    more = f" and {len(unread) - _MOST_NAMED:,} more" if len(unread) > _MOST_NAMED else ""
    loss = f", which does not read {listed(unread[:_MOST_NAMED])}{more}" if unread else ""
    return (
        f"if this is a {other.name} folder, pass --format {other.name} or set spec.folder.format, "
        f"since it was detected as {detected.name}{loss}"
    )
