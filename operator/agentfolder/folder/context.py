"""The state of one load: the findings and requirements so far, and the budgets that are left."""

from collections.abc import Collection, Iterable
from typing import Any

from agentfolder.folder import limits
from agentfolder.folder.allowance import spend_allowance
from agentfolder.folder.checks.used_files import UsedFiles
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Definition
from agentfolder.folder.findings import Finding, FindingLog, Severity, shown_path
from agentfolder.folder.messages import CURLY_QUOTES, CURLY_QUOTES_FIX, Suggester
from agentfolder.folder.permissions import Permission
from agentfolder.folder.report import Content, ContentKind
from agentfolder.folder.requirements import (
    Address,
    DeclaredServer,
    DefaultVariables,
    HeaderVariable,
    PermissionNeed,
    Requirements,
    Runtime,
    ServerNeeds,
    VariableNeed,
    VariableUse,
)


class LoadContext:
    """What a loader collects as it reads a folder."""

    def __init__(self, *, is_snapshot: bool = False, executable: Collection[str] = ()) -> None:
        self.is_snapshot = is_snapshot
        self.executable = executable
        """The paths of the files that have an executable bit."""
        self.log = FindingLog()
        self.runtime_logs = {runtime: FindingLog() for runtime in Runtime}
        self.permissions: list[PermissionNeed] = []
        self.variables: list[VariableNeed] = []
        self.model_variables: list[VariableNeed] = []
        self.header_variables: list[HeaderVariable] = []
        self.variable_uses: list[VariableUse] = []
        self.addresses: list[Address] = []
        self.model_address: Address | None = None
        self.servers: list[DeclaredServer] = []
        self.contents: list[Content] = []
        self.used_files = UsedFiles()
        self.suggester = Suggester()
        self.depends_on_name = False
        """As on `Report`. A loader that does more with the default name than pass it on sets it."""
        # Budgets for the whole folder, so that many small files cannot add up to a hang.
        self.values_left = limits.MAX_VALUES
        self.pattern_checks_left = limits.MAX_PATTERN_CHECKS
        self.prompt_characters_left = limits.MAX_FOLDER_BYTES

    def at(self, path: str) -> "FileContext":
        """The context of one file or directory; `.` is the folder itself."""
        return FileContext(self, path)

    def need_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self._server_needs()))

    def take_needs_since(self, counts: tuple[int, ...]) -> ServerNeeds:
        """Removes and returns the needs that were added after `need_counts` gave `counts`."""
        taken = []
        for needs, count in zip(self._server_needs(), counts, strict=True):
            taken.append(tuple(needs[count:]))
            del needs[count:]
        return ServerNeeds(*taken)

    def add_server(self, server: DeclaredServer) -> None:
        self.servers.append(server)
        if not server.awaits:
            self.contents.append(Content(ContentKind.MCP_SERVER, server.name, server.path))
            for needs, added in zip(self._server_needs(), server.needs, strict=True):
                needs.extend(added)

    def _server_needs(self) -> list[list[Any]]:
        """The lists that an MCP server adds to, in the order of `ServerNeeds`."""
        return [getattr(self, field) for field in ServerNeeds._fields]

    def requirements(self, definition: Definition | None, *, own_image: bool) -> Requirements:
        model = definition and definition.model
        return Requirements(
            permissions=tuple(dict.fromkeys(self.permissions)),
            variables=tuple(dict.fromkeys(self.variables)),
            model_variables=tuple(self.model_variables),
            header_variables=tuple(dict.fromkeys(self.header_variables)),
            names_model=model is not None,
            own_image=own_image,
            runtime_findings=tuple(
                (runtime, finding)
                for runtime, log in self.runtime_logs.items()
                for finding in log.findings
            ),
            servers=tuple(self.servers),
            variable_uses=tuple(dict.fromkeys(self.variable_uses)),
            addresses=tuple(self.addresses),
            model_address=self.model_address,
            model_key_variable=model and next((r.name for r in model.api_key.references), None),
            default_variables=_default_variables(definition),
        )


def _default_variables(definition: Definition | None) -> DefaultVariables:
    if definition is None:
        return DefaultVariables()
    directories = (*definition.directory_variables, *definition.workspace_variables)
    return DefaultVariables({**definition.default_variables, **dict.fromkeys(directories, "/")})


class FileContext:
    """Reports findings and requirements for one file or directory of the folder."""

    def __init__(
        self,
        context: LoadContext,
        path: str,
        *,
        skipped_on_error: bool = False,
        subject: str = "the file",
    ) -> None:
        """With `skipped_on_error`, an error is a warning that `subject` is skipped."""
        self.context = context
        self.path = shown_path(path)
        self.failed = False
        self.skip_warnings: list[Finding] = []
        """The errors that were reported as warnings that `subject` is skipped."""
        self._full_path = path
        self._skipped_on_error = skipped_on_error
        self._subject = subject

    @property
    def is_full(self) -> bool:
        """Whether further errors would go unlisted, so that a long scan can stop."""
        return self.context.log.is_full(Severity.ERROR, self.path)

    def error(self, code: FolderCode, line: int | None, message: str) -> None:
        self.failed = True
        if self._skipped_on_error:
            findings = self.context.log.findings
            count = len(findings)
            message = f"{self._subject} is skipped: {message}"
            self._add(Severity.WARNING, code, line, message, may_group=False)
            self.skip_warnings += (each for each in findings[count:] if each.code == code)
        else:
            self._add(Severity.ERROR, code, line, message)

    def error_unless_snapshot(self, code: FolderCode, line: int | None, message: str) -> None:
        """An error, but only a warning in a snapshot.

        It is for a rule that 0.1.0 did not enforce, which must not stop a folder that serves.
        """
        (self.warn if self.context.is_snapshot else self.error)(code, line, message)

    def warn(self, code: FolderCode, line: int | None, message: str) -> None:
        self._add(Severity.WARNING, code, line, message)

    def note_read(self) -> None:
        self.context.used_files.paths.add(self._full_path)

    def defines(self, kind: ContentKind, name: str) -> None:
        """Lists a part of the agent in the report's contents."""
        self.context.contents.append(Content(kind, name, self.path))

    def spend_budget(self, line: int, values: int = 1) -> bool:
        """Counts values against `MAX_VALUES`, and says whether the folder is still within it.

        Only the file that uses the budget up gets the error.
        """
        if self.context.values_left < 0:
            return False
        spend_allowance(values)
        self.context.values_left -= values
        if self.context.values_left < 0:
            excess = f"{limits.MAX_VALUES:,} settings, placeholders and references"
            message = f"the folder holds more than {excess}; remove some"
            self._add(Severity.ERROR, FolderCode.TOO_COMPLEX, line, message)
        return self.context.values_left >= 0

    def suggest(self, wanted: str, candidates: Iterable[str], otherwise: str) -> str:
        """The fix for a name that is not known."""
        return self.context.suggester.suggest(wanted, candidates, otherwise)

    def needs_permission(
        self, permission: Permission, line: int | None, reason: str, optional: bool = False
    ) -> None:
        need = PermissionNeed(permission, self.path, line, reason, optional)
        self.context.permissions.append(need)

    def no_effect(self, line: int | None, what: str, fix: str = "it can be removed") -> None:
        """A warning that applies only when the built-in runtime runs the folder."""
        message = f"{what} has no effect in the built-in runtime; {fix}"
        log = self.context.runtime_logs[Runtime.BUILTIN]
        log.add(Severity.WARNING, FolderCode.NO_EFFECT, self.path, line, message)

    def adam_may_differ(self, line: int | None, message: str) -> None:
        """A warning that applies only when the adam image runs the folder."""
        log = self.context.runtime_logs[Runtime.ADAM]
        message = f"{message}; check the image's version, or use runtime.type builtin"
        log.add(Severity.WARNING, FolderCode.RUNTIME_MAY_DIFFER, self.path, line, message)

    def adam_refuses(self, line: int | None, message: str) -> None:
        """An error that applies only when the adam image runs the folder."""
        log = self.context.runtime_logs[Runtime.ADAM]
        message = f"{message}; use runtime.type builtin"
        log.add(Severity.ERROR, FolderCode.RUNTIME_UNSUPPORTED, self.path, line, message)

    def _add(
        self,
        severity: Severity,
        code: FolderCode,
        line: int | None,
        message: str,
        *,
        may_group: bool = True,
    ) -> None:
        # Curly quotes can only have come in with a quoted name, which they then explain.
        if CURLY_QUOTES.search(message):
            message = f"{message} ({CURLY_QUOTES_FIX})"
        self.context.log.add(severity, code, self.path, line, message, may_group=may_group)
