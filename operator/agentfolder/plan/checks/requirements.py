"""Checks that an Agent meets the requirements of its folder and its runtime."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set

from agentfolder.api.model import VARIABLE_FIELDS
from agentfolder.folder.findings import Finding, FindingLog, Severity, error, warning
from agentfolder.folder.permissions import Permission
from agentfolder.folder.requirements import Runtime
from agentfolder.plan.agent import Agent, value_at
from agentfolder.plan.checks.egress import egress_findings
from agentfolder.plan.checks.references import secret_variables
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.environment import BOOTSTRAP_TOKEN, Environment
from agentfolder.plan.reasons import Problem, Reason, problems
from agentfolder.plan.server_values import server_values, values_findings
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import Program, Store, Workload

_MODEL_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "MODEL", "MODEL_API_KEY", "MODEL_BASE_URL")
# The permissions that upstream's adam-agent knows. It ignores any other.
_ADAM_PERMISSIONS = (
    Permission.MCP_STDIO,
    Permission.MCP_INSECURE,
    Permission.MCP_URL_VARS,
    Permission.INSECURE_REMOTES,
)
_IGNORED_FIELDS = {
    Program.BUILTIN: ("runtime.grpcPort",),
    Program.ADAM: (
        "runtime.grpcPort",
        "a2a.ui",
        *(each for each in Permission if each not in _ADAM_PERMISSIONS),
    ),
    # A section stands for the permissions in it.
    Program.GIBSON: (
        "a2a",
        "database",
        "expose",
        "mcp",
        *(each for each in Permission if "." not in each),
    ),
}


def unmet_requirements(
    workload: Workload, environment: Environment, source_data: SourceData
) -> list[Problem]:
    """What the Agent lacks. Missing objects and keys come first: they may only be late."""
    unknown, pending = _pending_variables(workload, environment, source_data)
    from_folder, unusable = environment.derive(
        lambda: _value_findings(workload, environment.contents() | unknown), "requirements"
    )
    lacking = [
        *from_folder,
        *_incomplete_sections(workload.agent),
        *egress_findings(workload.agent),
        *_program_needs(workload, environment.given | unknown.keys()),
        *values_findings(workload),
        *unusable,
        *_spec_warnings(workload),
    ]
    return [
        *environment.problems(),
        *pending,
        *problems(Reason.REQUIREMENTS_NOT_MET, lacking),
    ]


def first_run_warnings(workload: Workload, environment: Environment) -> list[Finding]:
    """Warnings about what an Agent needs only until it has run once."""
    if workload.program is not Program.GIBSON or BOOTSTRAP_TOKEN in environment.given:
        return []
    message = (
        f"the agent gets no {BOOTSTRAP_TOKEN}, which its first start needs to enrol; add it from"
        " a Secret, and check that the Secret and its key exist"
    )
    return [warning(AgentCode.BOOTSTRAP_TOKEN_MISSING, "spec.env", None, message)]


def _value_findings(
    workload: Workload, contents: Mapping[str, str | None]
) -> tuple[list[Finding], list[Finding]]:
    """Those about the folder's requirements, and those about the server's own variables."""
    from_folder = workload.requirements.unmet(
        runtime=Runtime.ADAM if workload.program is Program.ADAM else Runtime.BUILTIN,
        granted=workload.agent.granted,
        environment=contents,
        model_given=workload.model is not None,
    )
    return from_folder, list(_unusable_secret_values(workload, contents))


def _pending_variables(
    workload: Workload, environment: Environment, source_data: SourceData
) -> tuple[dict[str, None], list[Problem]]:
    """Variables that a Secret or ConfigMap may still bring, and the problems until it does."""
    requirements = workload.requirements
    of_model = requirements.model_variables if workload.model is None else ()
    names: dict[str, None] = {}
    logs = defaultdict[Reason, FindingLog](FindingLog)
    for need in (*requirements.variables, *of_model):
        if need.name in environment.given or (source := environment.source_for(need.name)) is None:
            continue
        if source in source_data.unchecked:
            names[need.name] = None
        elif not need.optional:
            names[need.name] = None
            message = (
                f"{need.reason} needs {need.name}, which {source} does not bring; add it there"
            )
            reason = source.not_found
            logs[reason].add(Severity.ERROR, AgentCode(reason), need.path, need.line, message)
    return names, [each for reason, log in logs.items() for each in problems(reason, log.findings)]


def _incomplete_sections(agent: Agent) -> Iterator[Finding]:
    """Errors for missing fields that the schema cannot require, since a profile may give them."""
    spec = agent.spec
    # A profile's defaults for exposure wait for a host, or for an Agent that asks for it.
    expose = spec.expose if agent.own_spec.expose or (spec.expose and spec.expose.host) else None
    absent = {
        "database.urlSecretRef": spec.database and not spec.database.url_secret_ref,
        "expose.host": expose and not expose.host,
        "expose.gateway.parentRefs": expose and expose.gateway and not expose.gateway.parent_refs,
    }
    for path in filter(absent.get, absent):
        message = "neither the Agent nor its profile gives this field; set it"
        yield error(AgentCode.SPEC_INCOMPLETE, f"spec.{path}", None, message)


def _program_needs(workload: Workload, variables: Set[str]) -> Iterator[Finding]:
    if workload.program is Program.GIBSON:
        yield from _gibson_needs(workload, variables)
        return
    model = workload.model
    # An unread or broken folder may yet turn out to name its own model, or to need none.
    if model and workload.report and workload.report.valid:
        for field, value in (("name", model.name), ("baseURL", model.base_url)):
            if not value:
                message = "the agent has no model to call; set spec.model.name and baseURL"
                yield error(AgentCode.MODEL_MISSING, f"spec.model.{field}", None, message)
    if workload.program is Program.ADAM and workload.store is not Store.DATABASE:
        message = "the adam runtime needs PostgreSQL; set spec.database.urlSecretRef"
        yield error(AgentCode.DATABASE_MISSING, "spec.database", None, message)
    if workload.program is Program.ADAM and model and model.api != "openai":
        message = "the adam runtime speaks only the OpenAI API; use runtime.type builtin"
        yield error(AgentCode.RUNTIME_MISMATCH, "spec.model.api", None, message)


def _gibson_needs(workload: Workload, variables: Set[str]) -> Iterator[Finding]:
    if workload.image is None:
        message = "a gibson folder is a program; build its image and set spec.runtime.image"
        yield error(AgentCode.IMAGE_MISSING, "spec.runtime.image", None, message)
    given = {"spec.model": "it is not passed on"} if workload.agent.own_spec.model else {}
    if keys := [name for name in _MODEL_KEYS if name in variables]:
        given["spec.env"] = f"it should not hold {', '.join(keys)}"
    for path, consequence in given.items():
        message = f"a gibson agent gets its models from its platform, so {consequence}; remove it"
        yield warning(AgentCode.MODEL_NOT_USED, path, None, message)


def _unusable_secret_values(
    workload: Workload, contents: Mapping[str, str | None]
) -> Iterator[Finding]:
    """Errors for values that the server would refuse at start. They do not repeat the value."""
    from_secrets = secret_variables(workload.agent.spec)
    tokens, url = contents.get("A2A_BEARER_TOKENS"), contents.get("DATABASE_URL")
    faults = {}
    if tokens is not None and not tokens.replace(",", "").strip():
        faults["A2A_BEARER_TOKENS"] = "holds no token; put one or more there, separated by commas"
    if url is not None and not url.strip().startswith(("postgres://", "postgresql://")):
        faults["DATABASE_URL"] = "is not a PostgreSQL URL; it must start with postgresql://"
    for name in sorted(faults.keys() & from_secrets.keys()):
        reference = from_secrets[name]
        message = f'the key "{reference.key}" of {reference.source} {faults[name]}'
        yield error(AgentCode.VALUE_INVALID, reference.field, None, message)


def _spec_warnings(workload: Workload) -> Iterator[Finding]:
    agent, own = workload.agent, workload.agent.own_spec.as_json()
    if workload.store is Store.EMPTY_DIR and workload.program is Program.BUILTIN:
        message = "runs are kept on an emptyDir and end with the pod; set spec.storage or database"
        yield warning(AgentCode.RUNS_NOT_DURABLE, "spec.storage", None, message)
    if workload.store is not Store.DATABASE and agent.spec.replicas > 1:
        gibson = workload.program is Program.GIBSON
        cause = "a host key is one identity" if gibson else "more need spec.database"
        message = f"{agent.spec.replicas} replicas are asked for, but one runs: {cause}"
        yield warning(AgentCode.REPLICAS_CAPPED, "spec.replicas", None, message)
    ignored = dict.fromkeys(_IGNORED_FIELDS[workload.program], "with this runtime")
    if workload.store is Store.DATABASE:
        ignored["storage"] = "beside spec.database"
    if workload.model is None and workload.program is not Program.GIBSON:
        when = "without a name or baseURL, since the folder names its own model"
        ignored |= dict.fromkeys(_unused_model_fields(workload), when)
    for path, when in ignored.items():
        if value_at(own, path):
            yield warning(AgentCode.FIELD_IGNORED, f"spec.{path}", None, f"has no effect {when}")


def _unused_model_fields(workload: Workload) -> list[str]:
    """Where the folder names its own model, all of spec.model but how that one is called."""
    given = workload.agent.own_spec.as_json().get("model", {}).keys()
    unused = (given & VARIABLE_FIELDS) - server_values(workload).get("model", {}).keys()
    return ["model"] if unused == given else [f"model.{field}" for field in sorted(unused)]
