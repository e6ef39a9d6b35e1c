"""The settings that reach the built-in server as one document, through `serve --values`.

An image that is too old for them stops at the flag, where it would ignore a variable.
"""

from collections.abc import Iterator

from agentfolder.api.model import VARIABLE_FIELDS, ModelSpec
from agentfolder.api.schema import check_fields
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.plan.agent import Agent, value_at
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.workload import Program, Store, Workload
from agentfolder.typedefs import Json


def server_values(workload: Workload) -> Json:
    """The document, a partial spec. Empty when variables say it all, or the server is not ours."""
    model = _model_values(workload) if workload.program is Program.BUILTIN else {}
    return {"model": model} if model else {}


def checks_model(workload: Workload) -> bool:
    return bool(value_at(server_values(workload), "model.check"))


def fields_in(values: Json) -> list[str]:
    """The paths in the spec of what a document holds."""
    return [f"spec.{section}.{field}" for section, fields in values.items() for field in fields]


def values_findings(workload: Workload) -> Iterator[Finding]:
    if workload.program is not Program.BUILTIN:
        yield from _unsupported(workload)
        return
    for path, complaint in check_fields(ModelSpec, _model_values(workload), "spec.model"):
        message = f"with the profile's defaults and the Agent's name filled in, it {complaint}"
        yield error(AgentCode.SPEC_INVALID, path, None, message)
    if checks_model(workload) and workload.store is Store.CLAIM:
        message = (
            "on a claim the old pod stops before the new one checks the model, so a refusal"
            " leaves no pod serving; to keep the old pod, use spec.database"
        )
        yield warning(AgentCode.CHECK_CANNOT_KEEP_POD, "spec.model.check", None, message)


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
    own = _in_effect(agent.own_spec.model)
    locks = agent.profile.limits.locked if agent.profile and is_adam else []
    program = "the adam runtime" if is_adam else "a gibson program"
    # The API has a finding of its own with adam.
    fields = _model_values(workload).keys() - ({"api"} if is_adam and workload.model else set())
    for field in sorted(fields):
        path, cause = f"spec.model.{field}", f"{program} has no such setting"
        if field in own:
            fix = "remove it, or use runtime.type builtin" if is_adam else "remove it"
            yield error(AgentCode.RUNTIME_MISMATCH, path, None, f"{cause}; {fix}")
        elif any(lock.split(".")[:2] in (["model"], ["model", field]) for lock in locks):
            message = f"the profile sets and locks it, but {cause}; use runtime.type builtin"
            yield error(AgentCode.RUNTIME_MISMATCH, path, None, message)
        else:
            message = f"the profile's default has no effect, since {cause}"
            yield warning(AgentCode.FIELD_IGNORED, path, None, message)
