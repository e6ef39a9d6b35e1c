"""Hold a model's arguments against a tool's schema."""

import json
import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from agentfolder.server.conversation import Json, ToolCall, ToolResult, ToolSpec

log = logging.getLogger(__name__)

MAX_PROBLEMS = 5
MAX_PROBLEM_CHARACTERS = 300


def check_arguments(spec: ToolSpec, call: ToolCall) -> Json | ToolResult:
    """The call's arguments, or an error result that tells the model what to change."""
    try:
        arguments = json.loads(call.arguments.strip() or "{}", parse_constant=_refuse_constant)
        json.dumps(arguments, ensure_ascii=False).encode()  # Half a surrogate pair is not text.
    except (ValueError, RecursionError):
        return _refusal(spec, "they are not valid JSON")
    if not isinstance(arguments, dict):
        return _refusal(spec, "they must be a JSON object")
    if problems := _problems(spec, arguments):
        return _refusal(spec, "; ".join(problems))
    return arguments


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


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


def _validator(schema: Json) -> Any:
    dialect = validators.validator_for(schema, default=Draft202012Validator)
    lenient = validators.extend(dialect, {"pattern": _unchecked})  # type: ignore[no-untyped-call]
    # A reference back to a root that names its dialect would bring `pattern` back.
    root = {key: value for key, value in schema.items() if key != "$schema"}
    # With a registry of its own, jsonschema never fetches a remote reference.
    return lenient(root, registry=Registry())


def _unchecked(*_: object) -> Iterator[ValidationError]:
    """Another party's pattern is in another dialect, and matching it could block the process."""
    return iter(())


def _explain(error: ValidationError) -> str:
    message = error.message
    if len(message) > MAX_PROBLEM_CHARACTERS:
        # The message starts with the offending value and ends with the reason.
        half = MAX_PROBLEM_CHARACTERS // 2
        message = f"{message[:half]} ... {message[-half:]}"
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message}" if place else message
