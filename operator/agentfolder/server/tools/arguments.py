"""Hold a model's arguments against a tool's schema."""

import json
import logging
import re
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry

from agentfolder.server.conversation import Json, ToolCall, ToolResult, ToolSpec
from agentfolder.server.tools.schemas import map_subschemas, normalized, reference_resolver

log = logging.getLogger(__name__)

MAX_PROBLEMS = 5
MAX_PROBLEM_CHARACTERS = 300
_UNCHECKED = re.compile(r'"(pattern|format)": "|"patternProperties": ')
_REFERENCE = re.compile(r'"\$ref": ("(?:[^"\\]|\\.)*")')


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
        # With a registry of its own, jsonschema never fetches a remote reference.
        validator = Draft202012Validator(_checkable(spec.parameters), registry=Registry())
        errors = islice(validator.iter_errors(arguments), MAX_PROBLEMS)
        return [_explain(error) for error in errors]
    except Exception as error:
        # Not the model's fault, and the server that wrote the schema checks its own input.
        log.warning("the schema of tool %s cannot be applied: %s", spec.name, type(error).__name__)
        return []


def _checkable(original: Json) -> Json:
    """The schema without what is left to its author: patterns, and references that lead nowhere.

    Another party's patterns are in another dialect, and matching one could block the process.
    """
    root = normalized(original)
    resolve = reference_resolver(root)

    def is_exact(schema: Any, seen: set[str]) -> bool:
        """Whether all of it is checked, and all that it refers to."""
        text = json.dumps(schema)
        references = set(map(json.loads, _REFERENCE.findall(text))) - seen
        seen |= references
        targets = map(resolve, references)
        return not _UNCHECKED.search(text) and all(
            target is not None and is_exact(target, seen) for target in targets
        )

    def reduced(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        dropped = {"pattern"}
        if "$ref" in schema and resolve(schema["$ref"]) is None:
            dropped.add("$ref")
        if "patternProperties" in schema:
            dropped |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
        # Checked in part, these could refuse what the whole schema allows.
        dropped |= {key for key in ("oneOf", "not", "if") if not is_exact(schema.get(key), set())}
        if "unevaluatedProperties" in schema and not is_exact(schema, set()):
            dropped.add("unevaluatedProperties")
        kept = {key: value for key, value in schema.items() if key not in dropped}
        if "oneOf" in dropped:
            kept.setdefault("anyOf", schema["oneOf"])
        return map_subschemas(reduced, kept)

    checkable: Json = reduced(root)
    return checkable


def _explain(error: ValidationError) -> str:
    message = error.message
    if len(message) > MAX_PROBLEM_CHARACTERS:
        # The message starts with the offending value and ends with the reason.
        half = MAX_PROBLEM_CHARACTERS // 2
        message = f"{message[:half]} ... {message[-half:]}"
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message}" if place else message
