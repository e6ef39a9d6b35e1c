"""The causes of a failed start: finding codes, exit codes and the error that carries them."""

from enum import IntEnum, StrEnum

from agentfolder.folder.findings import Finding


class ServerCode(StrEnum):
    SETTING_INVALID = "SettingInvalid"
    """A variable of the server is missing or malformed. Set it as the message says."""
    NOT_SERVABLE = "NotServable"
    """The folder is a compiled program. Build its image and run that in place of this server."""
    DATABASE_UNAVAILABLE = "DatabaseUnavailable"
    """The database cannot be reached or opened. Check DATABASE_URL and that the database is up."""
    DATABASE_IN_USE = "DatabaseInUse"
    """Another server holds the SQLite file. Stop it, or give the replicas a PostgreSQL database."""
    DATABASE_TOO_NEW = "DatabaseTooNew"
    """A later release has migrated the database. Run that release, or use another database."""
    ADDRESS_UNAVAILABLE = "AddressUnavailable"
    """The server cannot listen on its address. Free the port or choose another."""
    INTERNAL_FAULT = "InternalFault"
    """The server met a fault of its own. Read its log, and report the fault."""
    MODEL_REJECTED = "ModelRejected"
    """The provider refused the model's check. Correct its key, name or address, or add credit."""
    MODEL_UNAVAILABLE = "ModelUnavailable"
    """The model's address does not answer. Check it, and that the pod can reach it."""
    TOO_MANY_TOOLS = "TooManyTools"
    """The agent has more tools than its model takes. List those it needs, or use subagents."""
    MCP_UNAVAILABLE = "McpUnavailable"
    """An MCP server cannot be reached or started. Check it and its credential."""
    MCP_TOOL_MISSING = "McpToolMissing"
    """The folder names a tool that the live MCP server lacks. Correct or remove the name."""
    MCP_MISCONFIGURED = "McpMisconfigured"
    """An MCP server's settings are unusable once variables are filled in. Correct the variable."""
    TOOL_NAME_CLASH = "ToolNameClash"
    """Two tools have one name. Rename one, or leave it out of the allow-list."""


class ExitCode(IntEnum):
    """The process's exit codes, from sysexits.h."""

    UNAVAILABLE = 69
    INTERNAL = 70
    OS_ERROR = 71
    MODEL_REJECTED = 77
    CONFIGURATION = 78


class StartupError(Exception):
    """The server cannot start: it reports the findings and exits with the code."""

    def __init__(self, exit_code: ExitCode, *findings: Finding) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.exit_code = exit_code
        self.findings = findings
