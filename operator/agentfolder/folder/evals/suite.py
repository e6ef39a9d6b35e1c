"""Read all the cases of `evals/`."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import Definition
from agentfolder.folder.evals.case_files import WITHOUT_EFFECT, CaseReader
from agentfolder.folder.evals.cases import EvalCase
from agentfolder.folder.evals.layout import MOCKS, RESULTS, case_directories, is_whole_case
from agentfolder.folder.evals.mocks import MockFiles, mock_faults, read_mock_files, server_mocks
from agentfolder.folder.evals.stray_files import warn_of_stray_files
from agentfolder.folder.evals.tool_names import AgentNames
from agentfolder.folder.files import Directory
from agentfolder.folder.findings import Finding, Severity, errors_in
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import Content, ListedCase

# Every case holds the faults of the suite's mocks, and the operator keeps them in memory.
_MOST_MOCK_FAULTS = 20


class SuiteEntry(NamedTuple):
    listed: ListedCase
    case: EvalCase
    """Without its mocks. It is fit to run only if `listed` has no faults."""
    mock_files: tuple[MockFiles, MockFiles]
    """The suite's, and its own."""

    def with_mocks(self) -> EvalCase:
        shared, own = self.mock_files
        return self.case._replace(mocks=server_mocks(shared | own))


class Suite(NamedTuple):
    entries: tuple[SuiteEntry, ...]
    warnings: tuple[Finding, ...]
    """The faults of its cases, and notes that stop none."""


def read_suite(
    directory: Directory, definition: Definition | None, parts: Iterable[Content] = ()
) -> Suite:
    """Whatever the files hold, the answer is findings and never an exception.

    `parts` are those of the agent.
    """
    cases, notes = dict.fromkeys(case_directories(directory)), LoadContext()
    warn_of_stray_files(notes, directory, cases)
    if not cases:
        return Suite((), tuple(notes.log.findings))
    reader = _SuiteReader(directory, AgentNames(definition), notes)
    entries = tuple(map(reader.entry, cases))
    _warn_of_shared_names(notes, (entry.case for entry in entries))
    _warn_of_parts_in_cases(notes, parts, cases)
    faults = (fault for entry in entries for fault in entry.listed.faults)
    return Suite(entries, tuple(dict.fromkeys([*faults, *reader.doubts(), *notes.log.findings])))


def _warn_of_shared_names(notes: LoadContext, cases: Iterable[EvalCase]) -> None:
    first: dict[str, EvalCase] = {}
    for case in cases:
        if (other := first.setdefault(case.name, case)) is not case:
            cause = f"the case in {quoted(other.path)} is also called {quoted(case.name)}"
            message = f"{cause}, so --case and the results cannot tell them apart; set name"
            notes.at(case.path).warn(FolderCode.DUPLICATE_NAME, None, message)


def _warn_of_parts_in_cases(
    notes: LoadContext, parts: Iterable[Content], cases: Collection[Directory]
) -> None:
    paths = {case.path for case in cases}
    for part in parts:
        if not paths.isdisjoint(with_parents(part.path)):
            cause = f"the agent has this file of a case as its {part.kind} {quoted(part.name)}"
            message = f"{cause}; keep the agent's parts in a directory without cases"
            notes.at(part.path).warn(FolderCode.CASE_VISIBLE, None, message)


class _SuiteReader:
    def __init__(self, directory: Directory, names: AgentNames, notes: LoadContext) -> None:
        # Not the folder's context, so that no fault in a case makes the folder invalid.
        self._context, self._notes = LoadContext(), notes
        self._directory, self._names = directory, names
        mocks = directory.below(MOCKS)
        self._shared = {} if is_whole_case(mocks) else read_mock_files(self._context, mocks, names)
        self._noted: set[str] = set()

    def entry(self, directory: Directory) -> SuiteEntry:
        context = self._context
        own = read_mock_files(context, directory.below(MOCKS), self._names)
        start = len(context.log.findings)
        reader = CaseReader(context, directory, self._names)
        place = context.at(directory.path)
        if directory is self._directory:
            message = "a case needs a directory of its own; move its files to evals/<name>/"
            place.error(FolderCode.FILE_IGNORED, None, message)
        elif directory.path in map(self._directory.path_of, (MOCKS, RESULTS)):
            message = f"no case may be called {MOCKS} or {RESULTS}; rename its directory"
            place.error(FolderCode.FILE_IGNORED, None, message)
        if context.values_left < 0:  # Files are then passed over without a finding.
            message = "the cases hold too many values to read this one; remove some"
            place.error(FolderCode.TOO_COMPLEX, None, message)
        self._note_idle_keys(reader)
        in_mocks = islice(mock_faults(self._shared | own, context.suggester), _MOST_MOCK_FAULTS)
        faults = (*errors_in(context.log.findings[start:]), *in_mocks)
        warnings = tuple(fault._replace(severity=Severity.WARNING) for fault in faults)
        listed = ListedCase(reader.case.name, reader.tags, warnings)
        return SuiteEntry(listed, reader.case, (self._shared, own))

    def doubts(self) -> list[Finding]:
        """About what is valid, but probably a slip."""
        return [each for each in self._context.log.findings if each.severity is Severity.WARNING]

    def _note_idle_keys(self, reader: CaseReader) -> None:
        """Once for each key, since suites repeat their frontmatter in every case."""
        for key, reason in WITHOUT_EFFECT.items():
            if key not in self._noted and (fields := reader.owner_of(key)):
                self._noted.add(key)
                message = f'"{key}" has no effect in any case, as {reason}; it can be removed'
                self._notes.at(fields.file.path).warn(
                    FolderCode.NO_EFFECT, fields.line(key), message
                )
