"""The files that `agentfolder init --format claude` writes."""

from agentfolder.folder.formats.starters import PROMPT

FILES = {
    "AGENTS.md": f"{PROMPT}\nSearch your knowledge before you answer, and name the file.\n",
    "knowledge/about.md": "# About\n\n@NAME@ answers from the files in this directory.\n",
}
