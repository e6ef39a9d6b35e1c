"""An agent's `skills/`, and its choice among them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.definition import Skill
from agentfolder.folder.files import SKILL_FILE, Directory
from agentfolder.folder.formats.adam.names import entries_of, is_markdown_file
from agentfolder.folder.formats.loader import warn_of_empty_skill, warn_of_misspelling
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.markdown import MarkdownDocument, read_document

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
_MAX_RESOURCE_BYTES = 1024 * 1024
_MAX_RESOURCE_DEPTH = 8


class SkillFile(NamedTuple):
    """A skill, and the file that defines it."""

    skill: Skill
    file: FileContext


def read_skills(context: LoadContext, parent: Directory) -> dict[str, SkillFile]:
    """The skills by name. It includes those in error, so selecting one is no second error."""
    skills: dict[str, SkillFile] = {}
    for entry in entries_of(parent):
        directory = parent.below(entry)
        if SKILL_FILE in directory.files:
            file = context.at(directory.path_of(SKILL_FILE))
            skill = _skill(file, entry, directory.files[SKILL_FILE], is_flat=False)
            context.used_files.paths.add(directory.path)
            skill = skill._replace(resources=_resources(file, directory))
        elif is_markdown_file(parent, entry):
            file = context.at(parent.path_of(entry))
            skill = _skill(file, entry.removesuffix(".md"), parent.files[entry], is_flat=True)
        else:
            warn_of_misspelling(context, directory, SKILL_FILE)
            continue
        if skill.name in skills:
            message = f"skill {quoted(skill.name)} is defined twice; keep the file or the directory"
            file.error(FolderCode.DUPLICATE_NAME, None, message)
        skills[skill.name] = SkillFile(skill, file)
    return skills


def select_skills(
    file: FileContext,
    skills: Mapping[str, SkillFile],
    chosen: list[LocatedText] | None,
    preload: list[LocatedText],
) -> tuple[Skill, ...]:
    for name, line in (*(chosen or ()), *preload):
        if name not in skills:
            fix = file.suggest(name, skills, "add it under skills/, or remove it here")
            file.error(FolderCode.UNKNOWN_SKILL, line, f"unknown skill {quoted(name)}; {fix}")
    selected = dict.fromkeys(skills if chosen is None else (item.text for item in chosen))
    for name, line in preload:
        if name in skills and name not in selected:
            message = f"preloaded skill {quoted(name)} is not selected; add it to skills"
            file.error(FolderCode.SKILL_NOT_SELECTED, line, message)
    preloaded = {item.text for item in preload}
    offered = [skills[name] for name in selected if name in skills]
    for skill, skill_file in offered:
        skill_file.defines(ContentKind.SKILL, skill.name)
    return tuple(skill._replace(preloaded=skill.name in preloaded) for skill, _ in offered)


def skill_tools(skills: tuple[Skill, ...]) -> set[str]:
    needed = {
        "load_skill": any(not skill.preloaded for skill in skills),
        "read_skill_file": any(skill.resources for skill in skills),
    }
    return {tool for tool, is_needed in needed.items() if is_needed}


def _skill(file: FileContext, name: str, content: bytes, *, is_flat: bool) -> Skill:
    if (document := read_document(file, content)) is None:
        return Skill(name, "", "")
    if is_flat and not document.has_frontmatter:
        return Skill(name, _first_line(document), document.body.text)
    fields = document.fields
    description = fields.required_text("description", document.near_miss or "say when to use it")
    _check_name(fields, name, required=not is_flat and not document.near_miss)
    for key, text, most in (
        ("description", description, 1024),
        ("compatibility", fields.text("compatibility") or "", 500),
    ):
        if len(text) > most:
            fields.warn(FolderCode.INVALID_VALUE, key, f"is over {most} characters; shorten it")
    fields.text("license")
    fields.section("metadata")
    fields.names("allowed-tools")
    if description:
        warn_of_empty_skill(file, document.body.text)
    return Skill(name, description, document.body.text)


def _first_line(document: MarkdownDocument) -> str:
    file = document.fields.file
    lines = (line.strip().lstrip("#").strip() for line in document.body.text.split("\n"))
    description = next(filter(None, lines), "")
    fix = document.near_miss or "add frontmatter with a description"
    if description:
        file.warn(
            FolderCode.MISSING_KEY, 1, f"the first line serves as the skill's description; {fix}"
        )
    else:
        file.error(
            FolderCode.MISSING_KEY, 1, f"the skill is empty, so it has no description; {fix}"
        )
    return description


def _check_name(fields: Fields, path_name: str, *, required: bool) -> None:
    name = fields.word("name")
    if name is None:
        if required and not fields.is_wrong("name"):
            fields.warn(
                FolderCode.MISSING_KEY, "name", f"is missing; set it to {quoted(path_name)}"
            )
    elif name != path_name:
        message = (
            f"is {quoted(name)}, but the path gives {quoted(path_name)}, which wins; match them"
        )
        fields.warn(FolderCode.NAME_MISMATCH, "name", message)
    elif not _NAME.fullmatch(name):
        fields.warn(
            FolderCode.INVALID_NAME, "name", "should be up to 64 of a-z, 0-9 and single hyphens"
        )


def _resources(file: FileContext, directory: Directory) -> dict[str, bytes]:
    resources = {}
    for path, content in directory.skill_resources().items():
        if "/." in f"/{path}":
            continue
        if path.count("/") > _MAX_RESOURCE_DEPTH:
            message = f"ignored, as it is over {_MAX_RESOURCE_DEPTH} directories deep; move it up"
            file.context.at(directory.path_of(path)).warn(FolderCode.FILE_IGNORED, None, message)
        else:
            resources[path] = content
    if sum(map(len, resources.values())) > _MAX_RESOURCE_BYTES:
        message = "the skill's resources are over 1 MiB (1,048,576 bytes); remove or shrink some"
        file.error(FolderCode.SKILL_TOO_LARGE, None, message)
    return resources
