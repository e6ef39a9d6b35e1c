"""Takes the test cases and their mocks. A repository's `evals/` may also hold other tools' data."""

from collections.abc import Iterable, Iterator

from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.evals import layout
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.manifests import joined
from agentfolder.folder.formats.claude_code.selection.private_files import is_key_like
from agentfolder.folder.formats.claude_code.selection.repository import survey


def take_cases(chosen: ChosenPaths, top: str) -> None:
    suite = chosen.root.below(joined(top, layout.EVALS))
    cases = [
        each
        for each in layout.case_directories(suite)
        if each.path not in chosen.private or layout.is_whole_case(each)
    ]
    if not cases:
        return
    results = suite.path_of(layout.RESULTS)
    if results not in chosen.private.required and all(case.path != results for case in cases):
        chosen.follow_user({results: False})
    for case in cases:
        chosen.take(case.path)
        _take_even_if_private(chosen, _case_files(case))
    for owner in (suite, *cases):
        chosen.take(owner.path_of(layout.MOCKS))
        _take_even_if_private(chosen, _mock_files(chosen.root, owner.path_of(layout.MOCKS)))
    # Misplaced graders come along, so that the reader of cases can point at the mistake.
    for directory in (suite, suite.below(layout.GRADERS)):
        _take_even_if_private(chosen, map(directory.path_of, layout.grader_like_files(directory)))


def _take_even_if_private(chosen: ChosenPaths, paths: Iterable[str]) -> None:
    """A pattern of `.gitignore` such as `logs` would otherwise drop a check that can fail."""
    for path in paths:
        chosen.private.required.add(path)
        chosen.take(path)


def _case_files(case: Directory) -> Iterator[str]:
    names = (layout.PROMPT_FILE, layout.CASE_FILE)
    yield from (case.path_of(name) for name in names if name in case.files)
    for graders in (case.below(layout.GRADERS), *layout.misspelt_graders(case)):
        yield from (graders.path_of(name) for name in graders.files if name.endswith(".md"))


def _mock_files(root: DiskDirectory, mocks: str) -> Iterator[str]:
    """All but hidden files, and fixtures that are named like a key."""
    for directory in survey(root, mocks):
        for name in directory.files:
            path = directory.path_of(name)
            is_mock = name.endswith(".md") or name == layout.TOOL_LIST
            if not name.startswith(".") and (is_mock or not is_key_like(path)):
                yield path
