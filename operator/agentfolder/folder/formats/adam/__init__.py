"""The adam format: `instructions.md` with frontmatter, and the directories beside it."""

from agentfolder.folder.formats.adam.agent import LAYOUT
from agentfolder.folder.formats.adam.discovery import load

__all__ = ["LAYOUT", "load"]
