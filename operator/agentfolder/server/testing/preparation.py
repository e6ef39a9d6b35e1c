"""Read the folder, its cases and the variables, and find what keeps the tests from starting."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agentfolder.api.guards import TestsSpec
from agentfolder.folder.checks.paths import visible_files
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Definition, RemoteAgent
from agentfolder.folder.evals.cases import EvalCase
from agentfolder.folder.evals.layout import EVALS, suite_directory
from agentfolder.folder.evals.selection import is_selected, select_cases
from agentfolder.folder.evals.suite import read_suite
from agentfolder.folder.files import Directory, Folder
from agentfolder.folder.findings import Finding, error, errors_in, in_order, warning
from agentfolder.folder.formats.server_overrides import with_overrides
from agentfolder.folder.messages import Suggester, listed, quoted
from agentfolder.folder.report import Report
from agentfolder.server.boot import settings, startup
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.variables import Variables
from agentfolder.server.codes import ServerCode, StartupError
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.server.redaction import Redactor
from agentfolder.server.testing.errors import CannotTestError, CaseFaultError
from agentfolder.typedefs import Json


class SuiteOptions(NamedTuple):
    """What the flags and the values' `tests` ask for."""

    tests: TestsSpec
    values_have_tests: bool
    """Only then is there a time limit, and a check that fails on a 429."""
    globs: tuple[str, ...] = ()
    check_only: bool = False


class PreparedSuite(NamedTuple):
    """An agent whose folder and settings are valid, with the cases to run."""

    definition: Definition
    folder: Path
    cases: tuple[EvalCase, ...]
    worker: settings.WorkerSettings
    environment: Mapping[str, str]
    outbound: OutboundPolicy
    redact: Redactor
    warnings: tuple[Finding, ...]


def read_folder(environment: Mapping[str, str], arguments: ServeArguments) -> startup.LoadedFolder:
    """The folder to test. Raises CannotTestError."""
    variables = Variables(environment)
    loaded = startup.load_folder(variables, arguments)
    if variables.problems:
        raise CannotTestError(*variables.problems)
    return loaded


def prepare_suite(
    loaded: startup.LoadedFolder,
    environment: Mapping[str, str],
    arguments: ServeArguments,
    options: SuiteOptions,
) -> PreparedSuite:
    """The suite to run. Raises CaseFaultError for a fault in the files, else CannotTestError."""
    variables, (_, folder, as_written) = Variables(environment), loaded
    if as_written.requirements.own_image or not as_written.valid:
        faults = [*as_written.findings, *startup.unmet_requirements(as_written, None, variables)]
        raise CaseFaultError(*errors_in(faults))
    cases = () if options.check_only else _chosen_cases(folder, as_written, options)
    overrides = arguments.mcp.servers_as_json()
    report = with_overrides(as_written, overrides)
    # Each run gets a workspace of its own, so the directory for state is never used.
    worker = settings.read_worker_settings(variables, arguments, report, state=Path())
    outbound = settings.read_outbound_policy(variables, arguments.hosts)
    uncalled = _never_called(as_written, cases, real_tools=options.tests.real_tools)
    needs = _without_needs_of(uncalled, as_written, overrides, report)
    unmet = startup.unmet_requirements(needs, worker, variables)
    findings = in_order([*variables.problems, *report.findings, *unmet])
    if errors_in(findings) or (definition := report.definition) is None:
        raise CannotTestError(*errors_in(findings))
    with_defaults = {**definition.default_variables, **environment}
    redact = startup.redactor_for(definition, with_defaults, arguments, worker)
    doubts = [*_idle_filters(report, options), *_mocks_of_skipped_servers(definition, cases)]
    warnings = in_order([*findings, *doubts])
    try:
        path = startup.directory_to_run(loaded, arguments)
    except StartupError as problem:
        raise CannotTestError(*problem.findings) from problem
    return PreparedSuite(definition, path, cases, worker, with_defaults, outbound, redact, warnings)


def _chosen_cases(folder: Folder, report: Report, options: SuiteOptions) -> tuple[EvalCase, ...]:
    tags, globs = options.tests.tags, options.globs
    directory = suite_directory(Directory.of(visible_files(folder)), report.definition)
    names, faults = select_cases(report, tags, globs)
    if faults:
        raise CaseFaultError(*faults)
    if not names:
        message = _why_none(report, options)
        raise CaseFaultError(error(ServerCode.NO_CASE_SELECTED, directory.path, None, message))
    entries = read_suite(directory, report.definition).entries
    return tuple(each.with_mocks() for each in entries if is_selected(each.listed, tags, globs))


def _why_none(report: Report, options: SuiteOptions) -> str:
    if not report.cases:
        return "there is no case; add evals/<name>/prompt.md, with a grader in graders/ beside it"
    if not select_cases(report, options.tests.tags).names:
        tags = listed(sorted({tag for case in report.cases for tag in case.tags or ()}))
        return f"no case has the tag {listed(options.tests.tags)}; they have {tags or 'none'}"
    names = listed(select_cases(report, options.tests.tags).names)
    return f"no case's name matches {listed(options.globs)}; there is {names}"


def _idle_filters(report: Report, options: SuiteOptions) -> Iterator[Finding]:
    """Warnings of tags and names that select no case, as a misspelt one beside a good one."""
    if options.check_only:
        return
    tags = options.tests.tags
    known_tags = sorted({tag for case in report.cases for tag in case.tags or ()})
    idle = [
        (f"has the tag {quoted(tag)}", tag, known_tags)
        for tag in tags
        if not select_cases(report, [tag]).names
    ]
    for glob in (glob for glob in options.globs if not select_cases(report, tags, [glob]).names):
        cause = f"{'with such a tag ' * bool(tags)}has a name that matches {quoted(glob)}"
        idle.append((cause, glob, [*select_cases(report, tags).names]))
    for cause, name, known in idle:
        message = f"no case {cause}; {Suggester().suggest(name, known, 'correct or remove it')}"
        yield warning(ServerCode.NO_CASE_SELECTED, EVALS, None, message)


def _mocks_of_skipped_servers(root: Definition, cases: Sequence[EvalCase]) -> Iterator[Finding]:
    mocked = {name for case in cases for name in case.mocks}
    servers = (s for agent in root.and_subagents() for s in agent.mcp_servers if s.name in mocked)
    for server in (each for each in servers if each.disabled or each.awaits):
        name = quoted(server.name)
        if server.disabled:
            message = f"the mocks of server {name} are not offered, as mcp.servers disables it"
        else:
            cause = f"the tests offer the mocks of server {name}, which is skipped when serving"
            message = f"{cause}; give it its {server.awaits} in mcp.servers"
        yield warning(FolderCode.TOOL_UNAVAILABLE, server.path, server.line, message)


def _never_called(report: Report, cases: Sequence[EvalCase], *, real_tools: bool) -> set[str]:
    """The names of the servers and remote agents that no run calls."""
    names = {server.name for server in report.requirements.servers}
    names.update(remote.name for remote in _remote_agents(report))
    return {name for name in names if not real_tools or all(name in case.mocks for case in cases)}


def _without_needs_of(
    names: Collection[str], as_written: Report, overrides: Mapping[str, Json], report: Report
) -> Report:
    """The report without the permissions and tokens that these servers and agents need."""
    off = {s.name: {"disabled": True} for s in as_written.requirements.servers if s.name in names}
    needs = with_overrides(as_written, {**overrides, **off}).requirements
    remote = {each.path for each in _remote_agents(as_written) if each.name in names}
    needs = needs._replace(
        permissions=tuple(need for need in needs.permissions if need.path not in remote),
        variables=tuple(need for need in needs.variables if need.path not in remote),
        runtime_findings=report.requirements.runtime_findings,
    )
    return report._replace(requirements=needs)


def _remote_agents(report: Report) -> list[RemoteAgent]:
    agents = report.definition.and_subagents() if report.definition else ()
    return [each for agent in agents for each in agent.remote_agents]
