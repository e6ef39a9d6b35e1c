"""Where the named callers come from."""

from pathlib import Path
from typing import NamedTuple

from agentfolder.api.callers import CallerEntry
from agentfolder.server.outbound_http import OutboundPolicy


class CallerSettings(NamedTuple):
    file: Path | None
    """The file of `--callers`."""
    entries: tuple[CallerEntry, ...]
    """The callers of `--values`, which count beside the file's."""
    outbound: OutboundPolicy
    """For the calls to issuers."""
