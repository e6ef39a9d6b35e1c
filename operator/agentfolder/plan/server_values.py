"""The settings that reach the built-in server as one document, through `serve --values`.

An image that is too old for them stops at the flag, where it would ignore a variable.
"""

import json
from collections.abc import Iterator

from agentfolder.api.agent import AgentSpec
from agentfolder.api.model import VARIABLE_FIELDS, ModelSpec
from agentfolder.api.schema import check_fields
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.plan.agent import Agent, value_at
from agentfolder.plan.checks.hosts.limit import HostLimit, is_limited
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import VALUES, annotation
from agentfolder.plan.workload import PodRole, Program, Workload
from agentfolder.typedefs import Json

# The others are about callers, and a test has none.
_SECTIONS_FOR_TESTS = ("model", "mcp", "tools")


def server_values(workload: Workload) -> Json:
    """The document: a partial spec, and the profile's `limits.hosts`.

    It is empty when variables say it all, or the server is not ours.
    """
    return _document(workload) if workload.program is Program.BUILTIN else {}


def reads_callers(workload: Workload) -> bool:
    """Whether the pods are given the callers file, which adminToken needs as much as a caller.

    An image that the spec pins may be too old for it, unless the spec needs a newer one anyway.
    """
    has_callers = workload.program is Program.BUILTIN and workload.agent.spec.a2a.callers
    return bool(workload.runs_our_image or has_callers or server_values(workload))


def checks_model(workload: Workload) -> bool:
    return bool(value_at(server_values(workload), "model.check"))


def values_in(pod: Json) -> dict[str, Json]:
    """The document of a pod or a pod template. A person may have edited its annotation."""
    try:
        return {key: dict(value) for key, value in json.loads(annotation(pod, VALUES)).items()}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {}


def fields_in(values: Json) -> list[str]:
    """The paths in the spec, or the profile, of what a document holds."""
    return [
        f"the profile's limits.{field}" if section == "limits" else f"spec.{section}.{field}"
        for section, fields in values.items()
        for field in fields
    ]


def values_findings(workload: Workload) -> Iterator[Finding]:
    if workload.program is not Program.BUILTIN:
        yield from _unsupported(workload)
        return
    for path, complaint in check_fields(ModelSpec, _model_values(workload), "spec.model"):
        message = f"with the profile's defaults and the Agent's name filled in, it {complaint}"
        yield error(AgentCode.SPEC_INVALID, path, None, message)


def _document(workload: Workload) -> Json:
    spec, model = workload.agent.spec, _model_values(workload)
    if spec.tests:
        model["check"] = True
    sections = _sections(spec, model, _mcp_servers(workload))
    if workload.role is PodRole.TEST:
        sections = {name: sections[name] for name in _SECTIONS_FOR_TESTS if name in sections}
        if spec.tests:
            sections["tests"] = spec.tests.model_dump(by_alias=True, exclude_none=True)
    if is_limited(workload.agent):
        sections["limits"] = {"hosts": HostLimit(workload.agent).for_pods()}
    return sections


def _sections(spec: AgentSpec, model: Json, mcp_servers: Json) -> Json:
    """Not the callers: they have a file of their own, so that a change of them rolls no pod."""
    sections = {
        "model": model,
        "mcp": {"servers": mcp_servers} if mcp_servers else {},
        "a2a": {"steps": spec.a2a.steps} if spec.a2a.steps else {},
        "endpoints": {name: True for name, is_on in spec.endpoints.as_json().items() if is_on},
        # An empty list of approvers leaves approval to admins.
        "tools": {
            field: value
            for field, value in spec.tools.as_json().items()
            if value or field == "approvers"
        },
        "budget": spec.budget.as_json(),
    }
    return {section: fields for section, fields in sections.items() if fields}


def _mcp_servers(workload: Workload) -> Json:
    """Only the entries for servers that the folder has, so that no other one restarts a pod."""
    declared = {server.name for server in workload.requirements.servers}
    servers = workload.agent.mcp_servers
    return {name: fields for name, fields in servers.items() if fields and name in declared}


def _builtin_fields(spec: AgentSpec, model: Json, mcp_servers: Json) -> set[str]:
    """The paths of the fields that are set, and that only the built-in server has."""
    callers = ["spec.a2a.callers"] if spec.a2a.callers else []
    tests = ["spec.tests"] if spec.tests else []
    return {*fields_in(_sections(spec, model, mcp_servers)), *callers, *tests}


def _model_values(workload: Workload) -> Json:
    agent = workload.agent
    values = _in_effect(agent.spec.model)
    if workload.model is None and "api" not in _in_effect(agent.own_spec.model):
        # The profile's API is that of the profile's model, which is not used.
        values.pop("api", None)
    if "headers" in values:
        values["headers"] = _headers(agent, values["headers"])
    return values


def _in_effect(model: ModelSpec | None) -> Json:
    """The fields that no variable carries, less those that are off or empty."""
    return {
        field: value
        for field, value in (model.as_json() if model else {}).items()
        if value and (field not in VARIABLE_FIELDS or (field, value) == ("api", "openai-responses"))
    }


def _headers(agent: Agent, merged: dict[str, str]) -> dict[str, str]:
    """The model's headers, filled in. The Agent's x-team replaces the profile's X-Team."""
    own = agent.own_spec.model.headers if agent.own_spec.model else {}
    spellings = {name.lower(): name for name in (*sorted(merged), *sorted(own))}
    return {
        name: merged[name].replace("{namespace}", agent.namespace).replace("{name}", agent.name)
        for name in spellings.values()
    }


def _unsupported(workload: Workload) -> Iterator[Finding]:
    """Findings for the settings that a program other than the built-in server lacks.

    A profile serves every runtime, so its mere default stops no Agent. A locked one does.
    """
    agent, is_adam = workload.agent, workload.program is Program.ADAM
    own_servers = agent.own_spec.mcp.servers_as_json()
    own = _builtin_fields(agent.own_spec, _in_effect(agent.own_spec.model), own_servers)
    locks = agent.profile.limits.locked if agent.profile and is_adam else []
    program = "the adam runtime" if is_adam else "a gibson program"
    cause = f"{program} has no such setting"
    paths = _builtin_fields(
        agent.spec, _model_values(workload), _mcp_servers(workload) | own_servers
    )
    if is_adam and workload.model:
        paths.discard("spec.model.api")  # It has a finding of its own.
    for path in sorted(paths):
        if path in own:
            fix = "remove it, or use runtime.type builtin" if is_adam else "remove it"
            yield error(AgentCode.RUNTIME_MISMATCH, path, None, f"{cause}; {fix}")
        elif any(_overlap(f"spec.{lock}", path) for lock in locks):
            message = f"the profile sets and locks it, but {cause}; use runtime.type builtin"
            yield error(AgentCode.RUNTIME_MISMATCH, path, None, message)
        else:
            message = f"the profile's default has no effect, since {cause}"
            yield warning(AgentCode.FIELD_IGNORED, path, None, message)


def _overlap(first: str, second: str) -> bool:
    """Whether one of two dotted paths is the other, or lies within it."""
    return all(a == b for a, b in zip(first.split("."), second.split("."), strict=False))
