"""Validation of a manifest against the models, as the API server would do it."""

import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agentfolder.api.agent import AgentSpec
from agentfolder.api.base import API_VERSION, Rule, StrictModel, without_nulls
from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.typedefs import Json

# 52 characters leave room for the suffixes of the objects that are named after an Agent.
_NAME = "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$"
NAME_RULE = Rule(
    "the name must be a DNS label that starts with a letter, of at most 52 characters",
    f"self.metadata.name.matches('{_NAME}')",
    lambda name: isinstance(name, str) and re.fullmatch(_NAME, name) is not None,
)
_TOP_LEVEL = {"apiVersion", "kind", "metadata", "spec", "status"}
_WORDING = {
    "missing": "is required",
    "model_type": "must be a map",
    "dict_type": "must be a map",
    "list_type": "must be a list",
    "bool_type": "must be true or false, without quotes",
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "string_type": "must be text; put it in quotes",
}


def check_manifest(agent: Json) -> list[tuple[str, str]]:
    """Each field that `kubectl apply` would refuse, and why. Values are never repeated."""
    agent = without_nulls(agent)
    problems = [(str(key), "unknown field") for key in agent if key not in _TOP_LEVEL]
    if agent.get("apiVersion") != API_VERSION:
        problems.append(("apiVersion", f"must be {API_VERSION}"))
    metadata = agent.get("metadata")
    if not NAME_RULE.holds(metadata.get("name") if isinstance(metadata, dict) else None):
        problems.append(("metadata.name", NAME_RULE.message))
    if "spec" not in agent:
        return [*problems, ("spec", _WORDING["missing"])]
    return problems + check_fields(AgentSpec, agent["spec"], "spec")


def check_fields(model: type[StrictModel], value: object, path: str) -> list[tuple[str, str]]:
    try:
        model.model_validate(value)
    except ValidationError as invalid:
        return [
            (_field_path(path, error["loc"]), _explain(model, error)) for error in invalid.errors()
        ]
    return []


def unknown_fields(value: object, path: str) -> Iterator[tuple[str, str]]:
    """The fields that the open models in a validated value have let through."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from unknown_fields(item, f"{path}[{index}]")
    elif isinstance(value, StrictModel):
        yield from ((f"{path}.{name}", "unknown field") for name in value.model_extra or ())
        for name, field in type(value).model_fields.items():
            yield from unknown_fields(getattr(value, name), f"{path}.{field.alias or name}")


def fields_at(
    model: type[StrictModel], path: tuple[int | str, ...], *, into_lists: bool = True
) -> dict[str, Any]:
    """The types of the fields below a path, by name; none where the path leaves the models."""
    fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
    steps = tuple(step for step in path if isinstance(step, str))
    if not steps:
        return fields
    annotation = fields.get(steps[0])
    taken = 2 if get_origin(annotation) is dict else 1  # A map's key is a step too.
    inner = _model_in(annotation, into_lists) if len(steps) >= taken else None
    return fields_at(inner, steps[taken:], into_lists=into_lists) if inner else {}


def _model_in(annotation: Any, into_lists: bool) -> type[StrictModel] | None:
    if get_origin(annotation) is list and not into_lists:
        return None
    if isinstance(annotation, type) and issubclass(annotation, StrictModel):
        return annotation
    return next(filter(None, (_model_in(each, into_lists) for each in get_args(annotation))), None)


def _field_path(path: str, steps: tuple[int | str, ...]) -> str:
    return path + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)


def _explain(model: type[StrictModel], error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        meant = Suggester().closest(str(error["loc"][-1]), fields_at(model, error["loc"][:-1]))
        return f"unknown field; {did_you_mean(meant)}" if meant else "unknown field"
    message = re.sub(r"^Value error, ", "", error["msg"])
    return _WORDING.get(error["type"], re.sub(r"^\w+ should", "must", message))
