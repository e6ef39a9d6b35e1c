"""Hold a model's arguments against a tool's schema."""

import json
import logging
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from agentfolder.server.conversation import Json, ToolCall, ToolResult, ToolSpec

log = logging.getLogger(__name__)

MAX_PROBLEMS = 5
MAX_PROBLEM_CHARACTERS = 300


def check_arguments(spec: ToolSpec, call: ToolCall) -> Json | ToolResult:
    """The call's arguments, or an error result that tells the model what to change."""
    try:
        arguments = call.parsed_arguments()
    except ValueError as problem:
        return _refusal(spec, str(problem))
    if problems := _problems(spec, arguments):
        return _refusal(spec, "; ".join(problems))
    return arguments


def _refusal(spec: ToolSpec, reason: str) -> ToolResult:
    return ToolResult(text=f"Invalid arguments for {spec.name}: {reason}.", is_error=True)


def _problems(spec: ToolSpec, arguments: Json) -> list[str]:
    try:
        errors = islice(_validator(spec.parameters).iter_errors(arguments), MAX_PROBLEMS)
        return [_explain(error) for error in errors]
    except Exception as error:
        # Not the model's fault, and the server that wrote the schema checks its own input.
        log.warning("the schema of tool %s cannot be applied: %s", spec.name, type(error).__name__)
        return []


def _validator(schema: Json) -> Validator:
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    # With a registry of its own, jsonschema never fetches a remote reference.
    return dialect(_without_patterns(schema), registry=Registry())


def _without_patterns(node: Any) -> Any:
    """Another party's patterns are in another dialect, and matching one could block the process."""
    if isinstance(node, list):
        return [_without_patterns(item) for item in node]
    if not isinstance(node, dict):
        return node
    dropped = {"pattern"} if isinstance(node.get("pattern"), str) else set()
    if "patternProperties" in node:
        dropped |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
    # Without their patterns, these could refuse what the whole schema allows.
    dropped |= {key for key in ("oneOf", "not", "if") if '"pattern' in json.dumps(node.get(key))}
    return {key: _without_patterns(value) for key, value in node.items() if key not in dropped}


def _explain(error: ValidationError) -> str:
    message = error.message
    if len(message) > MAX_PROBLEM_CHARACTERS:
        # The message starts with the offending value and ends with the reason.
        half = MAX_PROBLEM_CHARACTERS // 2
        message = f"{message[:half]} ... {message[-half:]}"
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message}" if place else message
