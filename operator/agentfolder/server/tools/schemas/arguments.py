"""Validate a model's arguments against a tool's schema."""

import json
import logging
import re
from functools import cache, partial
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.protocols import Validator
from referencing import Registry

from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.server.conversation import ToolCall, ToolResult, ToolSpec
from agentfolder.server.tools.schemas.normalization import (
    as_list,
    map_subschemas,
    normalized,
    reference_resolver,
)
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)

MAX_PROBLEMS = 5
MAX_PROBLEM_CHARACTERS = 300
MAX_STEPS = 20_000
"""References and options in one check. Unions that refer to each other take exponential time."""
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
    ending = "" if reason.endswith("?") else "."
    return ToolResult(text=f"Invalid arguments for {spec.name}: {reason}{ending}", is_error=True)


def _problems(spec: ToolSpec, arguments: Json) -> list[str]:
    try:
        errors = islice(_validator(spec.parameters).iter_errors(arguments), MAX_PROBLEMS)
        return [_explain(error) for error in errors]
    except Exception as error:
        # Not the model's fault, and the server that wrote the schema checks its own input.
        log.warning("the schema of tool %s cannot be applied: %s", spec.name, type(error).__name__)
        return []


class TooManyStepsError(Exception):
    """A validation that takes more than MAX_STEPS."""


def _validator(schema: Json) -> Validator:
    """A validator for one check, which may raise TooManyStepsError."""
    steps = 0

    def counted(keyword: str, validator: Validator, value: Any, *rest: Any) -> Any:
        nonlocal steps
        steps += len(as_list(value))
        if steps > MAX_STEPS:
            raise TooManyStepsError
        return Draft202012Validator.VALIDATORS[keyword](validator, value, *rest)

    keywords = {keyword: partial(counted, keyword) for keyword in ("$ref", "anyOf", "oneOf")}
    limited = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    # With a registry of its own, jsonschema never fetches a remote reference.
    validator: Validator = limited(_checkable(schema), registry=Registry())
    return validator


def _checkable(original: Json) -> Json:
    """The schema without what is left to its author: patterns, and references that lead nowhere.

    Another party's patterns are in another dialect, and matching one could block the process.
    """
    root = normalized(original)
    resolve = reference_resolver(root)

    @cache
    def references_behind(reference: str) -> set[str] | None:
        target = resolve(reference)
        return None if target is None else _references(target)

    def is_fully_checked(references: set[str] | None, seen: set[str]) -> bool:
        """Whether all of a schema is checked, and all that it refers to."""
        if references is None:
            return False
        unseen = references - seen
        seen |= unseen
        return all(is_fully_checked(references_behind(reference), seen) for reference in unseen)

    def reduced(schema: Any) -> Any:
        if not isinstance(schema, dict):
            return schema
        dropped = {"pattern"}
        if "$ref" in schema and resolve(schema["$ref"]) is None:
            dropped.add("$ref")
        if "patternProperties" in schema:
            dropped |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
        # Checked in part, these could refuse what the whole schema allows.
        risky = schema.keys() & {"oneOf", "not", "if"}
        dropped |= {key for key in risky if not is_fully_checked(_references(schema[key]), set())}
        if "unevaluatedProperties" in schema and not is_fully_checked(_references(schema), set()):
            dropped.add("unevaluatedProperties")
        kept = {key: value for key, value in schema.items() if key not in dropped}
        if "oneOf" in dropped:
            kept.setdefault("anyOf", schema["oneOf"])
        return map_subschemas(reduced, kept)

    checkable: Json = reduced(root)
    return checkable


def _references(schema: Any) -> set[str] | None:
    """Every `$ref` in a schema, or None if it has a rule that is not checked."""
    text = json.dumps(schema)
    return None if _UNCHECKED.search(text) else set(map(json.loads, _REFERENCE.findall(text)))


def _explain(error: ValidationError) -> str:
    message = error.message
    if len(message) > MAX_PROBLEM_CHARACTERS:
        # The message starts with the offending value and ends with the reason.
        half = MAX_PROBLEM_CHARACTERS // 2
        message = f"{message[:half]} ... {message[-half:]}"
    if error.validator == "enum" and isinstance(error.instance, str):
        choices = (each for each in as_list(error.validator_value) if isinstance(each, str))
        if meant := Suggester().closest(error.instance, choices):
            message += f"; {did_you_mean(meant)}"
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {message}" if place else message
