"""Why a start or a test fails: finding codes, exit codes and the error that carries them."""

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
    DATABASE_FULL = "DatabaseFull"
    """The database has no room to be set up or migrated. Enlarge its volume."""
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

    # Only `agentfolder test` finds these.
    NO_CASE_SELECTED = "NoCaseSelected"
    """There is no test case to run. Add one to `evals/`, or choose by other tags or names."""
    GRADER_FAILED = "GraderFailed"
    """A run of a test case did not meet a grader. Mend the agent, or the grader if it is wrong."""
    CASE_RUN_FAILED = "CaseRunFailed"
    """A run of a test case failed, was refused or stopped for an approval. Read the output."""
    MOCK_INPUT_UNEXPECTED = "MockInputUnexpected"
    """The agent called a mock with input that its `expect` refuses. Mend the agent or the mock."""
    PATTERN_TOO_SLOW = "PatternTooSlow"
    """A pattern in a test case would run for too long. Simplify its repetitions."""
    MODEL_CALL_FAILED = "ModelCallFailed"
    """The model's API failed during a test, which gives no verdict. Run the tests again."""
    JUDGE_UNCLEAR = "JudgeUnclear"
    """The judge gave no verdict. Name a stronger model as `judge` in `model.aliases`."""
    REMOTE_AGENT_FAILED = "RemoteAgentFailed"
    """A real remote agent failed during a test, which gives no verdict. Check that agent."""
    TESTS_TIMED_OUT = "TestsTimedOut"
    """The tests, or one run of a case, reached a time limit. Raise it, or check the model."""
    TESTS_INTERRUPTED = "TestsInterrupted"
    """A signal stopped the tests, which gives no verdict. Run them again."""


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
