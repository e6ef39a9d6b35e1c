"""Read one case: its `prompt.md`, its `case.yaml` and its graders."""

import posixpath
import re
from collections.abc import Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.evals import layout
from agentfolder.folder.evals.cases import EvalCase, Grader
from agentfolder.folder.evals.graders import read_grader, read_grader_file
from agentfolder.folder.evals.layout import CASE_FILE, GRADERS, MOCKS, PROMPT_FILE
from agentfolder.folder.evals.reading import check_comments, read_markdown, refuse_unknown
from agentfolder.folder.evals.tool_names import AgentNames
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.loader import report_missing
from agentfolder.folder.messages import printable, quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import yaml_fields
from agentfolder.folder.syntax.nodes import NodeKind
from agentfolder.folder.syntax.text import decode, is_blank

_TOP_KEYS = ("schema_version", "name", "description", "expected_outcome", "tags", "plugins", "runs")
_EXECUTION_KEYS = (
    *("model", "append_system_prompt", "max_turns", "timeout_seconds", "allowed_tools", "env"),
)
_UNSUPPORTED = {
    "scaffold_script": "put what the agent needs in the prompt or in a mock",
    "history_file": "put what was said before in the prompt",
    "add_dirs": "put what the agent needs in the prompt or in a mock",
}
WITHOUT_EFFECT = {
    "model": "a case runs on the agent's own model",
    "allowed_tools": "the agent has the tools that it has when it serves",
    "plugins": "only this folder's agent runs",
}
_VARIABLE = re.compile(r"EVAL_[A-Z0-9_]*")
_LONGEST_NAME = 128


class CaseReader:
    """Reads one case. Faults are errors, and after one `case` holds as much as could be read."""

    def __init__(self, context: LoadContext, directory: Directory, names: AgentNames) -> None:
        self._context, self._directory, self._names = context, directory, names
        self._maps: list[Fields] = []
        """Those that hold the case's keys. The first that has a key wins."""
        self._is_readable = True
        self._graders: list[Grader | None] = []
        self._prompt, self._prompt_path = "", directory.path_of(PROMPT_FILE)
        self._read_prompt_file()
        self._read_case_file()
        self._graders += self._grader_files()
        self._check_layout()
        self._check_subdirectories()
        for fields in self._maps:
            check_comments(fields, "prompt", "append_system_prompt")
        self.tags = self._tags()
        """None if they cannot be read."""
        self.case = self._case()

    def owner_of(self, key: str) -> Fields | None:
        return next((fields for fields in self._maps if key in fields), None)

    def _read_prompt_file(self) -> None:
        if (content := self._directory.files.get(PROMPT_FILE)) is None:
            return
        keys = (*_TOP_KEYS, *_EXECUTION_KEYS)
        if document := read_markdown(self._context.at(self._prompt_path), content, keys):
            refuse_unknown(document.fields, (*keys, *_UNSUPPORTED))
            self._maps.append(document.fields)
            self._prompt = document.body.text
        else:
            self._is_readable = False

    def _read_case_file(self) -> None:
        if (content := self._directory.files.get(CASE_FILE)) is None:
            return
        file = self._context.at(self._directory.path_of(CASE_FILE))
        text = decode(file, content)
        if (top := None if text is None else yaml_fields(file, text)) is None:
            self._is_readable = False
            return
        execution, setup = top.section("execution"), top.section("context")
        in_execution = (*_EXECUTION_KEYS, "prompt")
        for key in (key for key in in_execution if key in top):
            top.error(FolderCode.MISPLACED_KEY, key, 'belongs under "execution"; move it there')
        sections = ("execution", "context", "graders")
        refuse_unknown(top, (*_TOP_KEYS, *sections, *in_execution, *_UNSUPPORTED))
        refuse_unknown(execution, in_execution)
        refuse_unknown(setup, _UNSUPPORTED)
        self._maps += [top, execution, setup]
        if not self._prompt:
            self._prompt, self._prompt_path = (execution.text("prompt") or "").strip(), file.path
        for entry in top.sections("graders"):
            name = printable(entry.required_text("name", "name the grader"), _LONGEST_NAME)
            self._graders.append(read_grader(entry, name, self._names))

    def _grader_files(self) -> Iterator[Grader | None]:
        directory = self._directory.below(GRADERS)
        for path, content in directory.walk():
            file = self._context.at(directory.path_of(path))
            if path.startswith(".") or path.lower() == "readme.md":
                continue
            if "/" in path or not path.endswith(".md"):
                message = f"this would not be run; a grader is a file {GRADERS}/<name>.md"
                file.error(FolderCode.FILE_IGNORED, None, message)
                yield None
            else:
                name = printable(path.removesuffix(".md"), _LONGEST_NAME)
                yield read_grader_file(file, content, name, self._names)

    def _check_layout(self) -> None:
        directory = self._directory
        if found := layout.misspelt_case_file(directory):
            self._is_readable = False
            message = f"this would not be read; rename it to exactly {CASE_FILE}"
            self._context.at(directory.path_of(found)).error(FolderCode.FILE_IGNORED, None, message)
        elif PROMPT_FILE not in directory.files and CASE_FILE not in directory.files:
            self._is_readable = False
            found = directory.similar_file(PROMPT_FILE)
            report_missing(self._context, directory, PROMPT_FILE, found)
        if self._is_readable and is_blank(self._prompt):
            message = f"the case has no prompt; write it in {PROMPT_FILE}, below any frontmatter"
            self._context.at(self._prompt_path).error(FolderCode.EMPTY_PROMPT, None, message)
        if self._is_readable and not self._graders:
            message = f"the case has no grader; add one, as {GRADERS}/<name>.md"
            self._context.at(directory.path).error(FolderCode.FILE_MISSING, None, message)

    def _check_subdirectories(self) -> None:
        directory = self._directory
        for each in layout.misspelt_graders(directory):
            message = f"these graders would not be run; move them to exactly {GRADERS}/"
            self._context.at(each.path).error(FolderCode.FILE_IGNORED, None, message)
        for name, below in directory.directories.items():
            nested = () if name in (GRADERS, MOCKS) else layout.cases_at(below)
            for each in (e for e in nested if GRADERS in e.directories or CASE_FILE in e.files):
                message = f"cases do not nest; move it out of {quoted(directory.path)}"
                self._context.at(each.path).error(FolderCode.FILE_IGNORED, None, message)

    def _tags(self) -> frozenset[str] | None:
        fields = self.owner_of("tags")
        tags = _tags_in(fields) if fields else []
        # A key that is not known may be a slip for this one.
        is_sure = self._is_readable and (fields or not any(f.file.failed for f in self._maps))
        return frozenset(tags) if is_sure and tags is not None else None

    def _case(self) -> EvalCase:
        self._refuse_unsupported()
        name = self._text("name").strip() or posixpath.basename(self._directory.path)
        return EvalCase(
            name=printable(name, _LONGEST_NAME),
            path=self._context.at(self._prompt_path).path,
            prompt=self._prompt,
            graders=tuple(filter(None, self._graders)),
            runs=self._integer("runs", 50) or 3,
            max_turns=self._integer("max_turns", 200) or 10,
            timeout_seconds=self._integer("timeout_seconds", 3600) or 300,
            append_system_prompt=self._text("append_system_prompt").strip(),
            env=self._variables(),
        )

    def _refuse_unsupported(self) -> None:
        for key, fix in _UNSUPPORTED.items():
            if fields := self.owner_of(key):
                fields.error(FolderCode.CASE_UNSUPPORTED, key, f"is not supported; {fix}")
        fields = self.owner_of("schema_version")
        if fields and self._text("schema_version").partition(".")[0] != "1":
            message = 'is not supported; write the case for "1.1"'
            fields.error(FolderCode.UNSUPPORTED_VERSION, "schema_version", message)

    def _variables(self) -> dict[str, str]:
        fields = self.owner_of("env")
        if fields is None:
            return {}
        variables = fields.text_map("env")
        for name, (value, line) in variables.items():
            if not _VARIABLE.fullmatch(name) or "\0" in value:
                message = f"a case cannot set {quoted(name)}; use a name like EVAL_MODE, and text"
                fields.file.error(FolderCode.INVALID_NAME, line, message)
        return {name: value.text for name, value in variables.items()}

    def _text(self, key: str) -> str:
        fields = self.owner_of(key)
        return (fields.text(key) or "") if fields else ""

    def _integer(self, key: str, most: int) -> int | None:
        fields = self.owner_of(key)
        return fields.integer(key, 1, most) if fields else None


def _tags_in(fields: Fields) -> list[str] | None:
    """A list, or text with commas or spaces between the tags."""
    if (tags := fields.names("tags")) is None:
        return None
    if fields.node.entries["tags"].kind is NodeKind.TEXT:
        return [word for tag in tags for word in tag.text.split()]
    if spaced := next((tag.text for tag in tags if " " in tag.text), None):
        message = f"has {quoted(spaced)} as one tag; put a comma or a hyphen between the words"
        fields.warn(FolderCode.INVALID_VALUE, "tags", message)
    return [tag.text for tag in tags]
