"""What the fuzzer runs: each parser, reached as the operator or the server reaches it."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from agentfolder.folder.checks.paths import check_paths
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import errors_in
from agentfolder.server.loop.rules.effects import EffectFinder, Effects
from agentfolder.server.loop.rules.matching import NO_ENV_FILES, first_match
from agentfolder.server.loop.rules.skill_limits import SkillLimits
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.project.files import ProjectFiles
from tests.fuzz import seeds
from tests.support.inputs.claude_code import project, subagent
from tests.support.inputs.folder_reports import assert_printable, markdown, report_of


class Outcome(NamedTuple):
    """How far an input got."""

    is_accepted: bool
    codes: set[str]
    """Those of its findings, and for rules what became of each call."""


class Target(NamedTuple):
    seeds: Callable[[], list[dict[str, bytes]]]
    paths: str
    """A pattern for the files to change."""
    run: Callable[[dict[str, bytes], Path], Outcome]
    """It is given an empty directory too."""

    def paths_in(self, files):
        return [path for path in files if re.fullmatch(self.paths, path)]


def _report(files):
    report = report_of(files)
    assert_printable(report)
    return report


def _codes(*reports):
    return {finding.code for report in reports for finding in report.findings}


def _load(files, _):
    report = _report(files)
    return Outcome(report.valid, _codes(report))


def _load_cases(files, _):
    report = _report(files)
    in_cases = [each for each in errors_in(report.findings) if each.path.startswith("evals/")]
    assert not in_cases or errors_in(check_paths(Folder(files))), "a case made the folder invalid"
    is_runnable = bool(report.cases) and not any(case.faults for case in report.cases)
    return Outcome(is_runnable, _codes(report))


def _match_rules(parts, directory):
    """Reads the rules in both formats that have them, and matches calls. No call is made."""
    rules, command, path = (parts[n].decode(errors="replace") for n in ("rules", "command", "path"))
    listed = json.dumps(rules, ensure_ascii=False)
    files = {".claude/agents/a.md": subagent(f"disallowedTools: {listed}"), "secrets/a.txt": ""}
    claude_code = _report(project(files, permissions={"deny": rules.splitlines()}))
    skill = markdown(f"name: a\ndescription: D\nallowed-tools: {listed.lower()}")
    a3s = _report({"instructions.md": "Help.", "agent.acl": "", "skills/a.md": skill})
    codes = _codes(claude_code, a3s)
    if claude_code.definition:
        codes |= set(_denials(claude_code.definition, command, path, directory))
    if a3s.definition:
        codes |= set(_refusals(a3s.definition, command, path))
    return Outcome(claude_code.valid, codes)


def _denials(definition, command, path, directory):
    files = ProjectFiles(definition.files, directory / "folder", directory, {})
    finder = EffectFinder(files, (), {"HOME": str(directory)})
    calls = {
        "Bash": {"command": command},
        "Edit": {"file_path": path},
        "Glob": {"pattern": path},
        "mcp__a__b": {"path": path},
    }
    for tool, arguments in calls.items():
        effects = Effects({tool}, {name: [value] for name, value in arguments.items()})
        try:
            finder.add_to(effects, tool, arguments)
        except ToolError:
            yield f"{tool} failed"
        rule = first_match((*definition.deny, NO_ENV_FILES), effects, reading_covers_writing=True)
        yield f"{tool} {'denied' if rule else 'unclear' if effects.is_unclear else 'allowed'}"


def _refusals(definition, command, path):
    limits = SkillLimits(definition.skills)
    limits.note("load_skill", {"name": "a"})
    arguments = {"command": command, "file_path": path, "path": path, "pattern": "*"}
    for tool in ("bash", "read", "ls", "glob"):
        yield f"{tool} {'denied' if limits.refusal(tool, arguments) else 'allowed'}"


TARGETS = {
    "acl": Target(seeds.folders, r".*\.acl", _load),
    "frontmatter": Target(seeds.folders, r"(?!evals/).*\.md", _load),
    "rules": Target(seeds.rules_and_calls, "rules|command|path", _match_rules),
    "cases": Target(seeds.folders, "evals/.*", _load_cases),
}
