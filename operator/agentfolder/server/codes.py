"""Codes of the findings that only a starting server can make."""

from enum import StrEnum


class Code(StrEnum):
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
    MCP_UNAVAILABLE = "McpUnavailable"
    """An MCP server cannot be reached or started. Check it and its credential."""
    MCP_TOOL_MISSING = "McpToolMissing"
    """The folder names a tool that the live MCP server lacks. Correct or remove the name."""
    MCP_MISCONFIGURED = "McpMisconfigured"
    """An MCP server's settings are unusable once variables are filled in. Correct the variable."""
    TOOL_NAME_CLASH = "ToolNameClash"
    """Two tools have one name. Rename one, or leave it out of the allow-list."""
