"""Read a grader, from a file of `graders/` or from an entry of `case.yaml`."""

import re
from collections.abc import Callable

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.evals import cases
from agentfolder.folder.evals.cases import CallFilter, Grader, GraderCheck, RunEnding, RunText
from agentfolder.folder.evals.pattern_slips import checked_pattern
from agentfolder.folder.evals.reading import check_comments, read_markdown, refuse_unknown
from agentfolder.folder.evals.tool_names import AgentNames
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import Body
from agentfolder.folder.syntax.nodes import NodeKind

_COMMON_KEYS = ("type", "name", "description", "weight", "arm")
_CALL_KEYS = ("tool", "input_match")
_ARMS = ("with-only", "both")
_FLAGS = "dgimsuvy"
_COUNT = re.compile(r"count: ?([0-9]{1,9})")
_WEIGHT = re.compile(r"[0-9]{0,9}\.?[0-9]{1,9}")
_SECOND_BLOCK = re.compile(r"---\s*?\n[a-z_]+:")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_JSON_TEXTS = (RunText.TRACE, RunText.MOCK_CALLS)
_NO_BODY = Body("", 1)


def read_grader_file(
    file: FileContext, content: bytes, name: str, names: AgentNames
) -> Grader | None:
    document = read_markdown(file, content, ["type"])
    return document and read_grader(document.fields, name, names, document.body)


def read_grader(
    fields: Fields, name: str, names: AgentNames, body: Body = _NO_BODY
) -> Grader | None:
    """None if its type is not known. Other faults are only reported."""
    choices = ", ".join(_TYPES)
    kind = fields.required_text("type", f"set it to one of {choices}")
    if kind == "baseline":
        message = "is baseline, which is not supported; describe a good answer to an llm grader"
        fields.error(FolderCode.CASE_UNSUPPORTED, "type", message)
    elif kind and kind not in _TYPES:
        fix = fields.file.suggest(kind, _TYPES, f"write one of {choices}")
        fields.error(FolderCode.INVALID_VALUE, "type", f"is no type of grader; {fix}")
    if kind not in _TYPES:
        return None
    read_check, keys = _TYPES[kind]
    refuse_unknown(fields, (*_COMMON_KEYS, *keys))
    check_comments(fields, "pattern", "criteria", "path")
    _check_body(fields, body, ("type", "weight", *keys))
    if fields.word("arm") not in (None, *_ARMS):
        fields.error(FolderCode.INVALID_VALUE, "arm", f"must be {' or '.join(_ARMS)}")
    line = fields.line(keys[0] if keys[0] in fields else "type")
    check = read_check(_CheckReader(fields, body, names))
    return Grader(name, fields.file.path, line, _weight(fields), check)


def _check_body(fields: Fields, body: Body, keys: tuple[str, ...]) -> None:
    """Keys below the frontmatter are read as a comment, or as the pattern or the criteria."""
    file = fields.file
    if _SECOND_BLOCK.match(body.text):
        message = "a second frontmatter is not read; give each grader a file of its own"
        file.error(FolderCode.INVALID_FRONTMATTER, body.line, message)
    elif found := re.search(rf"^({'|'.join(keys)}):\s", body.text, re.MULTILINE):
        is_own_pattern = found[1] == "pattern" and "pattern" not in fields
        line = body.line + body.text.count("\n", 0, found.start())
        message = f'"{found[1]}" is not read as a key below the closing ---; move it above'
        (file.error if is_own_pattern else file.warn)(FolderCode.MISPLACED_KEY, line, message)


def _weight(fields: Fields) -> float:
    text = fields.word("weight")
    if text is None:
        return 1
    if not _WEIGHT.fullmatch(text) or not float(text):
        fields.error(FolderCode.INVALID_VALUE, "weight", "must be a number above 0, such as 0.5")
        return 1
    return float(text)


class _CheckReader:
    """A method for each type of grader."""

    def __init__(self, fields: Fields, body: Body, names: AgentNames) -> None:
        self._fields, self._body, self._names = fields, body, names

    def regex(self) -> GraderCheck:
        fields = self._fields
        flags = fields.word("flags") or ""
        if len(set(flags) & set(_FLAGS)) < len(flags):
            fields.error(FolderCode.INVALID_VALUE, "flags", f"must be some of {_FLAGS}, each once")
        source, line = self._key_or_body("pattern")
        if "pattern" not in fields and _BLANK_LINE.search(source):
            message = "all paragraphs of the body are the pattern; set pattern, to keep a comment"
            fields.file.warn(FolderCode.SURPRISING_PATTERN, line, message)
        target = self._target("target")
        reads_json = target in _JSON_TEXTS
        pattern = checked_pattern(fields.file, line, source, flags, reads_json=reads_json)
        return cases.RegexCheck(pattern, target, *self._match_counts())

    def tool_used(self) -> GraderCheck:
        fields = self._fields
        least, most = fields.integer("min"), fields.integer("max")
        least = 1 if least is None else least
        if most is not None and most < least:
            message = f"is below min, which is {least}; for a tool that is never used, set min: 0"
            fields.error(FolderCode.INVALID_VALUE, "max", message)
        elif least == 0 and "max" not in fields:
            message = "is 0, so the grader always passes; for a tool that is never used, add max: 0"
            fields.error(FolderCode.INVALID_VALUE, "min", message)
        return cases.ToolUsedCheck(self._calls(fields), least, most)

    def tool_order(self) -> GraderCheck:
        return cases.ToolOrderCheck(self._ordered("before"), self._ordered("after"))

    def file_exists(self) -> GraderCheck:
        return cases.FileExistsCheck(
            _workspace_path(self._fields), self._fields.boolean("exists") is not False
        )

    def llm(self) -> GraderCheck:
        return cases.JudgeCheck(self._key_or_body("criteria")[0], self._target("focus"))

    def ends_with(self) -> GraderCheck:
        fields, endings = self._fields, cases.EXPECTABLE_ENDINGS
        choices = f"write one of {', '.join(endings)}"
        text = fields.required_text("ending", choices)
        if text and text not in endings:
            fields.error(FolderCode.INVALID_VALUE, "ending", f"is not known; {choices}")
        ending = RunEnding(text) if text in endings else RunEnding.APPROVAL
        key = next((key for key in _CALL_KEYS if key in fields), None)
        if key and ending is not RunEnding.APPROVAL:
            fields.error(FolderCode.MISPLACED_KEY, key, "is only for ending: approval; remove it")
        return cases.EndingCheck(ending, self._calls(fields) if key else None)

    def _key_or_body(self, key: str) -> tuple[str, int]:
        fields, body = self._fields, self._body
        text = (fields.word(key) or "") if key in fields else body.text.strip()
        if not text and not fields.is_wrong(key):
            fields.error(FolderCode.MISSING_KEY, key, "is missing or blank; set it")
        return text, fields.line(key) if key in fields else body.line

    def _match_counts(self) -> tuple[int, int | None]:
        text = self._fields.word("match") or "contains"
        if found := _COUNT.fullmatch(text):
            return int(found[1]), int(found[1])
        if text not in ("contains", "not_contains"):
            message = 'must be contains, not_contains or a count, such as "count:2"'
            self._fields.error(FolderCode.INVALID_VALUE, "match", message)
        return (0, 0) if text == "not_contains" else (1, None)

    def _target(self, key: str) -> cases.Target:
        node = self._fields.value(key)
        if node and node.kind is NodeKind.MAP:
            section = self._fields.section(key)
            refuse_unknown(section, ("source", "path"))
            if section.word("source") != "file":
                section.error(FolderCode.INVALID_VALUE, "source", "must be file")
            return cases.WorkspaceFile(_workspace_path(section))
        text = self._fields.word(key) or RunText.LAST_MESSAGE
        if text in list(RunText):
            return RunText(text)
        message = f"must be one of {', '.join(RunText)}, or {{source: file, path: PATH}}"
        self._fields.error(FolderCode.INVALID_VALUE, key, message)
        return RunText.LAST_MESSAGE

    def _ordered(self, key: str) -> CallFilter:
        node = self._fields.value(key)
        if node is None or node.kind is not NodeKind.MAP:
            return self._tool(self._fields, key)
        section = self._fields.section(key)
        refuse_unknown(section, _CALL_KEYS)
        return self._calls(section)

    def _calls(self, fields: Fields) -> CallFilter:
        source, line = fields.word("input_match"), fields.line("input_match")
        check_comments(fields, "input_match")
        if not source and "input_match" in fields.node.entries and not fields.file.failed:
            message = "is empty, so every call matches; set it, or remove it"
            fields.warn(FolderCode.NO_EFFECT, "input_match", message)
        pattern = checked_pattern(fields.file, line, source, reads_json=True) if source else None
        calls = self._tool(fields, "tool")
        self._names.check_input_match(fields.file, line, calls.tool, source or "")
        return calls._replace(input_match=pattern)

    def _tool(self, fields: Fields, key: str) -> CallFilter:
        name, line = fields.required_text(key, "name a tool"), fields.line(key)
        return CallFilter(name and self._names.tool(fields.file, line, name), line)


def _workspace_path(fields: Fields) -> str:
    path = fields.required_text("path", "give a path in the workspace")
    if path.startswith("/") or ".." in path.split("/") or "\\" in path:
        message = "must be relative to the workspace, with / between its parts and without .."
        fields.error(FolderCode.INVALID_VALUE, "path", message)
    return path


# A failure is reported at the line of the first key.
_TYPES: dict[str, tuple[Callable[[_CheckReader], GraderCheck], tuple[str, ...]]] = {
    "regex": (_CheckReader.regex, ("pattern", "flags", "match", "target")),
    "tool_used": (_CheckReader.tool_used, (*_CALL_KEYS, "min", "max")),
    "tool_order": (_CheckReader.tool_order, ("before", "after")),
    "file_exists": (_CheckReader.file_exists, ("path", "exists")),
    "llm": (_CheckReader.llm, ("criteria", "focus")),
    "ends_with": (_CheckReader.ends_with, ("ending", *_CALL_KEYS)),
}
