"""Read the server's settings from its variables. A role checks only those that it uses."""

import hashlib
import re
import secrets
import ssl
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from agentfolder.api.agent import StepDetail
from agentfolder.api.guards import BudgetSpec
from agentfolder.folder.checks.hosts import HostList, is_address_variable
from agentfolder.folder.permissions import Permission
from agentfolder.folder.report import Report
from agentfolder.server.boot.caller_settings import read_caller_settings
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.model_settings import read_model_settings
from agentfolder.server.boot.variables import Variables
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.workers import RunSettings
from agentfolder.server.web.adapter import ApiSettings
from agentfolder.server.web.listener import ListenAddress


class Role(StrEnum):
    """Which half of the server a process runs: the API, the workers or both."""

    ALL = "all"
    CONTROL_PLANE = "control-plane"
    WORKER = "worker"


class WorkerSettings(NamedTuple):
    """The settings of a process that executes runs."""

    runs: RunSettings
    granted: frozenset[Permission]
    workspace: Path
    model: ModelSettings
    limits: LoopLimits


@dataclass(frozen=True)
class ServerSettings:
    """All settings. `api` or `worker` is None if the role lacks that half."""

    role: Role
    listen: ListenAddress
    metrics: ListenAddress | None
    database: Path | str = field(repr=False)
    """A SQLite file or a PostgreSQL URL."""
    retention_days: int
    outbound: OutboundPolicy
    api: ApiSettings | None
    worker: WorkerSettings | None
    budget: BudgetSpec


def read_settings(
    variables: Variables, arguments: ServeArguments, folder: Path, report: Report
) -> ServerSettings:
    role = variables.choice("ROLE", {role.value: role for role in Role}, Role.ALL)
    state = state_directory(variables, folder)
    outbound = read_outbound_policy(variables, arguments.hosts)
    api = None if role is Role.WORKER else _api(variables, arguments, outbound)
    worker = (
        None
        if role is Role.CONTROL_PLANE
        else read_worker_settings(variables, arguments, report, state)
    )
    database = _database(variables, state)
    if isinstance(database, Path):
        _require_outside(variables, "DATABASE_URL", database, folder)
        if role is not Role.ALL:
            variables.refuse("DATABASE_URL", f"must name a PostgreSQL database when ROLE is {role}")
    if worker:
        _require_outside(variables, "AGENT_WORKSPACE", worker.workspace, folder)
    host = "127.0.0.1" if api and api.token_generated else "0.0.0.0"
    return ServerSettings(
        role=role,
        listen=variables.address("LISTEN_ADDR", ListenAddress(host, 8080)),
        metrics=variables.address("METRICS_ADDR", None),
        database=database,
        retention_days=variables.integer("RUN_RETENTION_DAYS", 0, 90),
        outbound=outbound,
        api=api,
        worker=worker,
        budget=arguments.budget,
    )


def state_directory(variables: Variables, folder: Path) -> Path:
    home = Path(variables.text("HOME") or "/tmp")
    base = Path(variables.text("XDG_STATE_HOME") or home / ".local/state")
    digest = hashlib.sha256(bytes(folder)).hexdigest()[:8]
    return base / "agentfolder" / f"{folder.name[:50]}-{digest}"


def _require_outside(variables: Variables, name: str, path: Path, folder: Path) -> None:
    if path.resolve().is_relative_to(folder.resolve()):
        variables.refuse(name, "would have the server write into the agent's folder; set it apart")


def _database(variables: Variables, state: Path) -> Path | str:
    what = "sqlite://<path> or a postgresql:// URL, with special characters percent-encoded"
    return variables.parsed("DATABASE_URL", _database_address, what, state / "runs.db")


def _database_address(url: str) -> Path | str:
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite" and Path(rest).name and rest != ":memory:":
        return Path(rest).absolute()
    # An "@" past the host is a password that was cut short, whose pieces errors would then show.
    if scheme in ("postgres", "postgresql") and "@" not in _beyond_host(url):
        return url
    raise ValueError


def _beyond_host(url: str) -> str:
    parts = urlsplit(url)
    return parts.path + parts.fragment + ("" if parts.path else parts.query)


def read_outbound_policy(variables: Variables, hosts: HostList) -> OutboundPolicy:
    # Libraries read these themselves, and a Secret may have changed since the operator's check.
    for name in filter(is_address_variable, variables.environment):
        variables.require_listed(name, variables.text(name), hosts)
    context = ssl.create_default_context()
    if bundle := variables.text("AGENT_CA_BUNDLE"):
        try:
            context.load_verify_locations(bundle)
        except OSError:
            variables.refuse("AGENT_CA_BUNDLE", "must name a readable file of PEM certificates")
    return OutboundPolicy(context, hosts)


def _api(variables: Variables, arguments: ServeArguments, outbound: OutboundPolicy) -> ApiSettings:
    generated = arguments.is_local and not variables.text("A2A_BEARER_TOKENS")
    if not arguments.is_local:
        variables.require("PUBLIC_URL", "the URL at which callers reach this agent")
    ui = variables.flag("AGENT_UI", default=arguments.is_local)
    return ApiSettings(
        tokens=(secrets.token_urlsafe(24),) if generated else _tokens(variables),
        token_generated=generated,
        callers=read_caller_settings(variables, arguments, outbound),
        rules=_caller_rules(variables, arguments, has_ui=ui),
        public_url=variables.url("PUBLIC_URL"),
        ui=ui,
        endpoints=arguments.endpoints,
        max_request_bytes=variables.integer("A2A_MAX_REQUEST_BYTES", 1024, 1 << 20),
        max_attachment_bytes=variables.integer("MAX_ATTACHMENT_BYTES", 0, 5 << 20),
    )


def _caller_rules(variables: Variables, arguments: ServeArguments, *, has_ui: bool) -> CallerRules:
    default: StepDetail = "full" if arguments.is_local else "names" if has_ui else "none"
    approvers = arguments.tools.approvers
    return CallerRules(
        steps=arguments.a2a.steps or default,
        approvers=None if approvers is None else frozenset(approvers),
        budget=arguments.budget,
        max_queued_runs=variables.integer("MAX_QUEUED_RUNS", 1, 1000),
    )


def listed_tokens(text: str) -> tuple[str, ...]:
    return tuple(map(str.strip, text.split(",")))


def _tokens(variables: Variables) -> tuple[str, ...]:
    tokens = listed_tokens(variables.text("A2A_BEARER_TOKENS"))
    if not any(tokens):
        variables.refuse("A2A_BEARER_TOKENS", "holds no token; set one, or several with commas")
    elif not all(token.isascii() and token.isprintable() for token in tokens):
        variables.refuse("A2A_BEARER_TOKENS", "must be printable ASCII, with commas between tokens")
    return tokens


def read_worker_settings(
    variables: Variables, arguments: ServeArguments, report: Report, state: Path
) -> WorkerSettings:
    budget = variables.number("AGENT_MAX_BUDGET_USD", 0, None)
    budgets = {"AGENT_MAX_BUDGET_USD": budget, "budget.dailyUSD": arguments.budget.daily_usd}
    priced_for = next((name for name, dollars in budgets.items() if dollars is not None), None)
    what = "1 to 128 letters, digits, dots, hyphens and underscores, not starting with a dot"
    return WorkerSettings(
        runs=RunSettings(
            worker_id=variables.parsed("WORKER_ID", _worker_id, what, secrets.token_hex(8)),
            workers=variables.integer("WORKERS", 1, 4),
            lease_seconds=variables.number("RUN_LEASE_SECS", 1, 20),
        ),
        granted=frozenset(each for each in Permission if variables.flag(each.variable)),
        workspace=Path(variables.text("AGENT_WORKSPACE") or state / "workspace").absolute(),
        model=read_model_settings(variables, arguments, report, priced_for=priced_for),
        limits=LoopLimits(
            variables.integer("AGENT_MAX_TURNS", 1, None), budget, arguments.budget, arguments.tools
        ),
    )


def _worker_id(text: str) -> str:
    if not re.fullmatch(r"(?!\.)[A-Za-z0-9._-]{1,128}", text):
        raise ValueError
    return text
