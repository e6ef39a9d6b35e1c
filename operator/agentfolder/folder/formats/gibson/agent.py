"""A Go project: its name, component file and ontology. It has no `Definition`."""

import re

from agentfolder.folder.checks.ignored_files import Layout
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.formats.loader import (
    LoadedAgent,
    LoadRequest,
    only_agent,
    report_missing,
    warn_of_misspelling,
)
from agentfolder.folder.messages import quoted
from agentfolder.folder.requirements import VariableNeed
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import yaml_fields
from agentfolder.folder.syntax.text import decode

_COMPONENT = "component.yaml"
_ONTOLOGY = "ontology.yaml"
_API_VERSION = "component.gibson.zeroroot.ai/v1"
_NAME = re.compile(r"[a-z][a-z0-9-]{0,61}[a-z0-9]")
_NAME_IN_CODE = re.compile(rb'\bsdk\.WithName\("([^"\\\n]{0,200})"\)')
_ONTOLOGY_KEYS = ("version", "prefixes", "hierarchies", "equivalences", "ifps")
_DEVELOPER_FILES = ("AGENTS.md", "CLAUDE.md", ".claude")

LAYOUT = Layout("gibson", {})


def load(request: LoadRequest) -> LoadedAgent:
    files, context = request.root.files, request.context
    main_file = next((name for name in (_COMPONENT, "go.mod", "AGENTS.md") if name in files), None)
    if main_file is None:
        report_missing(context, request.root, f"{_COMPONENT} or go.mod", None)
    need = VariableNeed("GIBSON_URL", main_file or ".", None, "a Gibson agent", may_be_empty=False)
    context.variables.append(need)
    context.used_files.paths.update(_DEVELOPER_FILES)
    for name in (_COMPONENT, _ONTOLOGY):
        warn_of_misspelling(context, request.root, name)
        if (short := name.replace(".yaml", ".yml")) in files:
            message = f"{quoted(short)} is ignored; rename it to exactly {name}"
            context.at(short).warn(FolderCode.FILE_IGNORED, None, message)
    if ontology := _yaml_file(request, _ONTOLOGY):
        ontology.warn_of_unknown(_ONTOLOGY_KEYS)
    if _COMPONENT in files:
        component = _yaml_file(request, _COMPONENT)
        name = _component_name(component) if component else ""
    else:
        name = _name_in_code(request)
    return only_agent(request, LoadedAgent(name))


def _yaml_file(request: LoadRequest, path: str) -> Fields | None:
    if path not in request.root.files:
        return None
    file = request.context.at(path)
    text = decode(file, request.root.files[path])
    return None if text is None else yaml_fields(file, text)


def _component_name(fields: Fields) -> str:
    if fields.word("apiVersion") != _API_VERSION and not fields.is_wrong("apiVersion"):
        fields.warn(
            FolderCode.UNSUPPORTED_VERSION, "apiVersion", f"is unknown; write {_API_VERSION}"
        )
    if fields.word("kind") not in (None, "agent"):
        fields.error(
            FolderCode.INVALID_VALUE, "kind", "must be agent; tools and plugins are not run"
        )
    metadata = fields.section("metadata")
    name = "" if fields.is_wrong("metadata") else metadata.required_text("name", "set it")
    return name and _valid_name(fields.file, metadata.line("name"), name)


def _name_in_code(request: LoadRequest) -> str:
    """The name that `main.go` sets, as newer scaffolds have no component file."""
    source = request.root.files.get("main.go", b"")
    if not (call := _NAME_IN_CODE.search(source)):
        return request.default_name
    line = source.count(b"\n", 0, call.start()) + 1
    return _valid_name(request.context.at("main.go"), line, call[1].decode(errors="replace"))


def _valid_name(file: FileContext, line: int, name: str) -> str:
    if _NAME.fullmatch(name):
        return name
    rule = "use 2 to 63 of a-z, 0-9 and -, with a letter first and no - last"
    file.error(FolderCode.INVALID_NAME, line, f"invalid agent name {quoted(name)}; {rule}")
    return ""
