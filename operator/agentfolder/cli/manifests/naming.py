"""Making an Agent's name out of a folder's."""

import os
import re
import unicodedata
from pathlib import Path

MAX_LENGTH = 52


def agent_name(text: str) -> str:
    """A DNS label that starts with a letter: `Café Helper_2` gives `cafe-helper-2`."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    label = re.sub("[^a-z0-9]+", "-", plain).strip("-")
    if not label[:1].isalpha():
        label = f"agent-{label}"
    return label[:MAX_LENGTH].rstrip("-")


def directory_name(directory: Path) -> str:
    """`support/agent` and `support/folder` are both named for `support`."""
    path = Path(os.path.abspath(directory))
    return path.parent.name if path.name in ("agent", "folder") else path.name
