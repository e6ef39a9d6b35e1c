"""Why the server cannot start, as an exit code and findings."""

from enum import IntEnum

from agentfolder.folder.findings import Finding


class ExitCode(IntEnum):
    UNAVAILABLE = 69
    INTERNAL = 70
    OS_ERROR = 71
    MODEL_REJECTED = 77
    CONFIGURATION = 78


class StartupError(Exception):
    def __init__(self, exit_code: ExitCode, *findings: Finding) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.exit_code = exit_code
        self.findings = findings
