"""Load a folder: the validator's entry point for the command line, the operator and the pod."""

from importlib import import_module

from agentfolder.folder.checks.format_advice import advise_other_formats
from agentfolder.folder.checks.ignored_files import warn_of_ignored_files
from agentfolder.folder.checks.paths import check_paths, visible_files
from agentfolder.folder.checks.server_secrets import secret_warnings
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import Definition
from agentfolder.folder.evals.layout import hide_cases, suite_directory
from agentfolder.folder.files import Directory, Folder
from agentfolder.folder.findings import errors_in, in_order
from agentfolder.folder.formats.loader import LoadedAgent, Loader, LoadRequest
from agentfolder.folder.formats.registry import FORMATS, Format, detect
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import Content, ContentKind, Report


def load(
    folder: Folder,
    *,
    format: str | None = None,
    entry: str | None = None,
    default_name: str = "agent",
    is_snapshot: bool = False,
) -> Report:
    """Validates a folder. Whatever the files hold, the answer is findings and never an exception.

    `format` is a name in `FORMATS`, or None to detect it. `is_snapshot` is for a folder that an
    operator has accepted, perhaps under an earlier release: errors that came with later releases
    are warnings for it.
    """
    path_findings = check_paths(folder)
    whole = Directory.of(visible_files(folder))
    root = hide_cases(whole)
    is_detected, format = not format, format or detect(root)
    table_entry = FORMATS[format] if format else None
    context = LoadContext(is_snapshot=is_snapshot, executable=folder.executable)
    for finding in path_findings:
        context.log.add(*finding)
    loaded = LoadedAgent()
    fits = all(finding.code != FolderCode.FOLDER_TOO_LARGE for finding in path_findings)
    if fits:
        loaded = _load_as(table_entry, LoadRequest(root, context, entry or None, default_name))
        if table_entry and is_detected:
            advise_other_formats(context, root, table_entry)
    definition = loaded.definition
    requirements = context.requirements(
        definition, own_image=table_entry is not None and table_entry.own_image
    )
    for finding in secret_warnings(requirements):
        context.log.add(*finding, may_group=False)
    findings = context.log.findings
    if errors_in(findings):
        definition = None
    digest, contents = folder.digest(), tuple(sorted(set(context.contents)))
    report = Report(
        format, loaded.name, digest, in_order(findings), requirements, definition, contents
    )._replace(depends_on_name=context.depends_on_name)
    is_testable = fits and table_entry is not None and not table_entry.own_image
    return _with_cases(report, whole, loaded.definition) if is_testable else report


def _with_cases(report: Report, root: Directory, as_read: Definition | None) -> Report:
    directory = suite_directory(root, as_read)
    if not directory.names():
        return report
    # Imported late, so that a folder without cases does not pay for their readers.
    from agentfolder.folder.evals.suite import read_suite

    entries, warnings = read_suite(directory, report.definition, report.contents)
    runnable = (entry.case for entry in entries if not entry.listed.faults)
    tests = {Content(ContentKind.TEST, case.name, case.path) for case in runnable}
    return report._replace(
        findings=in_order([*report.findings, *warnings]),
        contents=tuple(sorted({*report.contents, *tests})),
        cases=tuple(entry.listed for entry in entries),
    )


def _load_as(format: Format | None, request: LoadRequest) -> LoadedAgent:
    top = request.context.at(".")
    if format is None:
        top.error(FolderCode.FORMAT_UNKNOWN, None, _no_agent_message(request.root))
        return LoadedAgent()
    if not format.runs_on_adam_image:
        message = f"the adam image reads only adam folders, and this is {format.name}"
        top.adam_refuses(None, message)
    # Imported by name, so that a command pays only for the format that it reads.
    module = import_module(format.package)
    loader: Loader = module.load
    loaded = loader(request)
    others = {f.name: f.reads(request.root) for f in FORMATS.values() if f.reads and f != format}
    if not request.context.log.has_errors:
        warn_of_ignored_files(request.context, request.root, module.LAYOUT, others)
    return loaded


def _no_agent_message(root: Directory) -> str:
    for name, directory in root.directories.items():
        if detect(directory):
            return f"no agent found here, but {quoted(name)} looks like one; use that directory"
    formats_by_file: dict[str, list[str]] = {}
    for format in FORMATS.values():
        formats_by_file.setdefault(format.main_file, []).append(format.name)
    *others, last = (f"{file} ({', '.join(names)})" for file, names in formats_by_file.items())
    return f"no agent found; add {', '.join(others)} or {last}"
