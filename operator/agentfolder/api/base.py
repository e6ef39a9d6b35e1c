"""The base of the API's models: camelCase names, strict types and rules across fields."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import core_schema

from agentfolder.typedefs import Json

GROUP = "agentfolder.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "Agent"


def matching(pattern: str, meaning: str, max_length: int | None = None) -> GetPydanticSchema:
    """Text of a certain form. A mismatch is reported in words, not as the pattern.

    Spell out character classes: the API server's shorthands are ASCII, and pydantic's are not.
    """
    text = core_schema.str_schema(pattern=f"^{pattern}$", max_length=max_length, strict=True)
    message = f"must be {meaning}" + (f", of at most {max_length} characters" if max_length else "")
    schema = core_schema.custom_error_schema(text, "form", custom_error_message=message)
    return GetPydanticSchema(lambda *_: schema.copy())


DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
Label = Annotated[str, matching(DNS_LABEL, "a name of a-z, 0-9 and inner hyphens", 63)]
ObjectName = Annotated[
    str,
    matching(rf"{DNS_LABEL}(\.{DNS_LABEL})*", "a name of a-z, 0-9, inner hyphens and dots", 253),
]
Text = Annotated[str, Field(min_length=1)]
Port = Annotated[int, Field(ge=1, le=65535)]
# No user name or password: these addresses appear in the pod's spec and in status.
HttpUrl = Annotated[
    str,
    matching(
        r"https?://[-._a-zA-Z0-9:\[\]]+([/?][!-~]*)?",
        "an http:// or https:// URL in ASCII, without a login",
        2048,
    ),
]
Word = Annotated[str, matching("[!-~]+", "ASCII text without spaces", 512)]


class Rule(NamedTuple):
    """A constraint across fields: in CEL for the API server, in Python for checks without one."""

    message: str
    cel: str
    holds: Callable[[Any], bool]


class StrictModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        defer_build=True,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        strict=True,
        use_attribute_docstrings=True,
        json_schema_extra=lambda schema, model: schema.update(_validations(model.rules)),
    )
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        if broken := [rule.message for rule in self.rules if not rule.holds(self)]:
            raise ValueError("; ".join(broken))
        return self

    def as_json(self) -> Json:
        """The fields that were given, as the API spells them."""
        return self.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)


class OpenModel(StrictModel):
    """A Kubernetes type of which only some fields matter here. The rest pass through."""

    model_config = ConfigDict(extra="allow")


def _validations(rules: tuple[Rule, ...]) -> Json:
    listed = [{"rule": rule.cel, "message": rule.message} for rule in rules]
    return {"x-kubernetes-validations": listed} if listed else {}


def without_nulls(value: Any) -> Any:
    """A copy without null fields, which the API server drops too, as for YAML's bare `env:`."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    return value
