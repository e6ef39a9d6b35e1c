"""The skills of an a3s folder. One that cannot be read is skipped with a warning."""

import posixpath
from collections.abc import Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.definition import Skill
from agentfolder.folder.files import SKILL_FILE, Directory
from agentfolder.folder.formats.a3s.allowed_tools import AllowedToolsReader
from agentfolder.folder.formats.a3s.documents import read_with_frontmatter
from agentfolder.folder.formats.loader import warn_of_empty_skill
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.text import file_start

_KINDS = (None, "instruction", "persona", "tool", "agent")


def read_skills(
    context: LoadContext, root: Directory, extra_paths: tuple[str, ...], tools: AllowedToolsReader
) -> tuple[Skill, ...]:
    search_paths = dict.fromkeys(posixpath.normpath(path) for path in ("skills", *extra_paths))
    files = {
        directory.path_of(name): (directory, name)
        for path in search_paths
        for directory, name in _skill_files(root.below(path), in_skill=False)
    }
    skills: dict[str, tuple[Skill, FileContext]] = {}
    for path, (directory, name) in files.items():
        file = FileContext(context, path, skipped_on_error=True)
        if name == SKILL_FILE:
            context.used_files.paths.add(directory.path)
        if skill := _skill(file, directory, name, tools):
            if skill.name in skills:
                message = f"replaces an earlier skill called {quoted(skill.name)}; rename one"
                file.warn(FolderCode.DUPLICATE_NAME, None, message)
            skills[skill.name] = skill, file
    for skill, file in skills.values():
        file.defines(ContentKind.SKILL, skill.name)
    return tuple(skill for skill, _ in skills.values())


def _skill_files(directory: Directory, *, in_skill: bool) -> Iterator[tuple[Directory, str]]:
    """Each file that should be a skill. A README or a skill's notes count only with frontmatter."""
    in_skill = in_skill or SKILL_FILE in directory.files
    for name in directory.names():
        if name in directory.directories:
            yield from _skill_files(directory.directories[name], in_skill=in_skill)
        elif name.endswith(".md"):
            may_be_notes = name != SKILL_FILE and (in_skill or name.lower() == "readme.md")
            if not may_be_notes or file_start(directory.files[name]).lstrip().startswith("---"):
                yield directory, name


def _skill(
    file: FileContext, directory: Directory, file_name: str, tools: AllowedToolsReader
) -> Skill | None:
    if (document := read_with_frontmatter(file, directory.files[file_name])) is None:
        return None
    fields, has_directory = document.fields, file_name == SKILL_FILE
    default = posixpath.basename(directory.path) if has_directory else file_name[: -len(".md")]
    name = (fields.text("name") or "").strip() or default
    description = (fields.text("description") or "").strip()
    allowed_tools = tools.read(fields)
    fields.texts("tags")
    fields.text("version")
    if fields.word("kind") not in _KINDS:
        fields.error(
            FolderCode.INVALID_VALUE, "kind", "must be instruction, persona, tool or agent"
        )
    if fields.boolean("disable-model-invocation") or file.failed:
        return None
    warn_of_empty_skill(file, document.body.text)
    resources = directory.skill_resources() if has_directory else {}
    return Skill(name, description, document.body.text, resources, allowed_tools=allowed_tools)
