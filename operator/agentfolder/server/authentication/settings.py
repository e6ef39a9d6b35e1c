"""Where the named callers come from."""

import ssl
from pathlib import Path
from typing import NamedTuple

from agentfolder.api.callers import CallerEntry


class CallerSettings(NamedTuple):
    file: Path | None
    """The file of `--callers`."""
    entries: tuple[CallerEntry, ...]
    """The callers of `--values`, which count beside the file's."""
    tls: ssl.SSLContext
    """For the calls to issuers."""
