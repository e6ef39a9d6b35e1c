"""Skills: listed in the prompt, and read by the model when it needs one."""

import posixpath
from collections.abc import Sequence

from agentfolder.folder.definition import Definition, Skill
from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, string, tool_spec
from agentfolder.server.tools.folder_files import file_text, find_file, is_visible
from agentfolder.typedefs import Json


def skills_prompt(skills: Sequence[Skill]) -> str:
    sections = []
    if listed := [skill for skill in skills if not skill.preloaded]:
        lines = "\n".join(f"- {s.name}: {' '.join(s.description.split())}" for s in listed)
        lead = "When a task fits one of these skills, call `load_skill` and follow what it returns."
        sections.append(f"## Skills\n\n{lead}\n\n{lines}")
    sections += [f"## Skill: {s.name}\n\n{_instructions(s)}" for s in skills if s.preloaded]
    return "\n\n".join(sections)


def skill_tools(definition: Definition) -> list[Tool]:
    skills = {skill.name: skill for skill in definition.skills}
    skill_argument = definition.skill_argument
    skill_name = string("The skill's name.", enum=list(skills))

    async def load(arguments: Json, _: CallContext) -> ToolResult:
        skill = skills[arguments["name"]]
        return ToolResult(text=_instructions(skill), files_read=(_shown_path(skill, "SKILL.md"),))

    async def read(arguments: Json, _: CallContext) -> ToolResult:
        skill = skills[arguments[skill_argument]]
        path = find_file(skill.resources, arguments["path"], hint="load_skill lists the files")
        text = file_text(skill.resources[path], path)
        return ToolResult(text=text, files_read=(_shown_path(skill, path),))

    tools = []
    if not all(skill.preloaded for skill in definition.skills):
        summary = "Load a skill's instructions, and the names of its other files."
        tools.append(Tool(tool_spec("load_skill", summary, {"name": skill_name}), load))
    if any(skill.resources for skill in definition.skills):
        summary = "Read a text file that belongs to a skill."
        path = string("Relative to the skill's directory.", minLength=1)
        spec = tool_spec("read_skill_file", summary, {skill_argument: skill_name, "path": path})
        tools.append(Tool(spec, read))
    return tools


def _instructions(skill: Skill) -> str:
    files = "\n".join(f"- {path}" for path in sorted(skill.resources) if is_visible(path))
    if not files:
        return skill.body
    return f"{skill.body.rstrip()}\n\nFiles of this skill, for `read_skill_file`:\n{files}"


def _shown_path(skill: Skill, path: str) -> str:
    return posixpath.join("skills", skill.name, path)
