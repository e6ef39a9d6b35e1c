"""Write the files that are derived from the code: the CRD, JSON Schemas and two pages."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import yaml

from agentfolder.api.agent import OPERATOR_VARIABLES
from agentfolder.api.base import API_VERSION, DNS_LABEL, KIND
from agentfolder.api.crd import agent_schema, crd, structural_schema
from agentfolder.api.profile import Profile
from agentfolder.cli.output.hints import explanations
from agentfolder.folder import codes as folder_codes
from agentfolder.plan import codes as plan_codes
from agentfolder.server import codes as server_codes
from agentfolder.typedefs import Json

ROOT = Path(__file__).parents[1]
NOTICE = "Written by `make generate`. Change the code, not this file."
VALUES_SCHEMA = "helm/agentfolder/values.schema.json"
CODES = {
    "The folder": folder_codes.FolderCode,
    "The Agent and its pods": plan_codes.AgentCode,
    "A starting server, and tests": server_codes.ServerCode,
}
# Kubernetes documents what is inside these.
AS_IN_KUBERNETES = (
    "env",
    "envFrom",
    "volumes",
    "volumeMounts",
    "allowFrom",
    "allowTo",
    "parentRefs",
)


def generated_files() -> dict[str, str]:
    definition = f"# {NOTICE}\n" + yaml.dump(crd(), Dumper=_NoAliases, sort_keys=False, width=100)
    return {
        "crds/agents.agentfolder.dev.yaml": definition,
        "helm/agentfolder/files/agents.agentfolder.dev.yaml": definition,
        "schemas/agent.json": json.dumps(editor_schema(), indent=2) + "\n",
        VALUES_SCHEMA: values_schema(),
        "docs/agent-reference.md": _page(reference_page()),
        "docs/findings.md": _page(findings_page()),
    }


class _NoAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _page(blocks: Iterator[str]) -> str:
    return "\n\n".join([f"<!-- {NOTICE} -->", *blocks]) + "\n"


def _table(heading: tuple[str, ...], rows: Iterator[tuple[str, ...]]) -> str:
    lines = [heading, ("---",) * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def editor_schema() -> Json:
    schema = _as_json_schema(agent_schema())
    schema["properties"]["apiVersion"]["const"] = API_VERSION
    schema["properties"]["kind"]["const"] = KIND
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": KIND, **schema}


def _as_json_schema(schema: Json) -> Json:
    """Kubernetes refuses unknown fields by default; JSON Schema must be told to."""
    plain = {key: value for key, value in schema.items() if not key.startswith("x-kubernetes-")}
    if schema.get("x-kubernetes-int-or-string"):
        plain["type"] = ["integer", "string"]
    for key in ("items", "additionalProperties"):
        if key in schema:
            plain[key] = _as_json_schema(schema[key])
    if fields := schema.get("properties"):
        plain["properties"] = {name: _as_json_schema(field) for name, field in fields.items()}
        plain["additionalProperties"] = "x-kubernetes-preserve-unknown-fields" in schema
    return plain


def values_schema() -> str:
    """The chart's schema. What stands before its definitions is written by hand, and is kept."""
    by_hand, key, _ = (ROOT / VALUES_SCHEMA).read_text().partition('\n  "definitions": ')
    definitions = json.dumps(profile_definitions(), indent=2).replace("\n", "\n  ")
    return f"{by_hand}{key}{definitions}\n}}\n"


def profile_definitions() -> Json:
    """A profile in JSON Schema. The rules across fields are left to the operator."""
    profile = _as_json_schema(structural_schema(Profile))
    sections = profile["properties"]
    _refuse_unknown_fields(sections["defaults"]["properties"]["allowTo"])
    # Not in limits, where a bare `permissions:` reads like none and would allow all.
    sections["defaults"] = _allowing_nulls(sections["defaults"])
    sections["limits"]["properties"]["locked"]["items"] |= _lock_schema()
    return {"ProfileName": {"pattern": f"^{DNS_LABEL}$"}, "Profile": profile}


def _refuse_unknown_fields(schema: Json) -> None:
    inner = schema.get("items", schema)
    for field in inner.get("properties", {}).values():
        inner["additionalProperties"] = False
        _refuse_unknown_fields(field)


def _allowing_nulls(schema: Json) -> Json:
    """Let any key of a map be null, unless it is required, as `without_nulls` does."""
    lenient = dict(schema)
    if "items" in schema:
        lenient["items"] = _allowing_nulls(schema["items"])
    if fields := schema.get("properties"):
        required = schema.get("required", ())
        lenient["properties"] = {
            name: _allowing_nulls(field if name in required else _or_null(field))
            for name, field in fields.items()
        }
    others = schema.get("additionalProperties")
    if isinstance(others, dict):
        lenient["additionalProperties"] = _allowing_nulls(_or_null(others))
    elif others is False:
        # In two steps, so that Helm calls a typo an additional property and does not ask for null.
        known = {"patternProperties": {f"^({'|'.join(schema['properties'])})$": True}}
        lenient["if"] = known | {"additionalProperties": {"type": "null"}}
        lenient["else"] = known | {"additionalProperties": lenient.pop("additionalProperties")}
    return lenient


def _or_null(schema: Json) -> Json:
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | {"type": [*types, "null"]} | choices


def _lock_schema() -> Json:
    """The paths that can be locked. Each section has its own pattern, to keep messages short."""
    fields = agent_schema()["properties"]["spec"]["properties"]
    below = {name: list(_path_patterns(field)) for name, field in fields.items()}
    del below["replicas"]
    whole = "|".join(name for name, paths in below.items() if not paths)
    rules = {name: rf"{name}\.({'|'.join(paths)})" for name, paths in below.items() if paths}
    rules[f"({whole})"] = f"({whole})"
    return {
        "pattern": rf"^({'|'.join(below)})(\.|$)",
        "allOf": [
            {"if": {"pattern": rf"^{start}\."}, "then": {"pattern": f"^{path}$"}}
            for start, path in rules.items()
        ],
    }


def _path_patterns(schema: Json) -> Iterator[str]:
    """A pattern for each dotted path below a field. A map's key counts if it has fields."""
    entry = schema.get("additionalProperties", {})
    fields = {"[^.]*": entry} if "properties" in entry else schema.get("properties", {})
    for name, field in fields.items():
        inner = "|".join(_path_patterns(field))
        yield rf"{name}(\.({inner}))?" if inner else name


def reference_page() -> Iterator[str]:
    yield "# Agent reference"
    yield (
        f"`{API_VERSION}`, namespaced, short name `af`. The name is a DNS label that starts\n"
        "with a letter, of at most 52 characters. `kubectl explain agent.spec` prints the same\n"
        "text, and [Running agents](agents.md) shows the fields in use. The\n"
        "[glossary](glossary.md) explains words such as snapshot, last good and claim."
    )
    for section in ("spec", "status"):
        yield f"## {section}"
        fields = _field_rows(agent_schema()["properties"][section], "")
        yield _table(("Field", "Type", "Meaning"), fields)
    yield "## Variables that the operator sets"
    yield "`spec.env` refuses these names, and they win over `spec.envFrom`."
    origins = sorted(OPERATOR_VARIABLES.items())
    yield _table(
        ("Variable", "Decided by"),
        ((f"`{name}`", f"`{field}`" if field else "the operator") for name, field in origins),
    )


def _field_rows(schema: Json, prefix: str) -> Iterator[tuple[str, ...]]:
    required = schema.get("required", ())
    for name, field in sorted(schema["properties"].items(), key=lambda f: f[0] not in required):
        kind = _type_of(field) + (", required" if name in required else "")
        meaning = field["description"].replace("<", "&lt;").replace("__", r"\_\_")
        yield f"`{prefix}{name}`", kind, meaning
        inner = field.get("items", field)
        if "properties" in inner and name not in AS_IN_KUBERNETES and not _is_key_ref(inner):
            yield from _field_rows(inner, f"{prefix}{name}{'[]' if 'items' in field else ''}.")


def _is_key_ref(schema: Json) -> bool:
    return bool(schema.get("properties", {}).keys() == {"name", "key"})


def _type_of(field: Json) -> str:
    if _is_key_ref(field):
        return "`{name, key}`"
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    return {"array": "list", "object": "map", None: "quantity"}.get(kind := field.get("type"), kind)


def findings_page() -> Iterator[str]:
    yield "# Findings"
    yield (
        "A finding has a severity, a code, a path, usually a line, and a message. An error keeps\n"
        "a folder from reaching a pod; a warning does not. Some codes come in both severities.\n"
        "Codes are stable, so match on them and not on messages. The [glossary](glossary.md)\n"
        "explains words such as format, runtime and profile."
    )
    for title, codes in CODES.items():
        yield f"## {title}"
        yield _table(("Code", "Cause and fix"), _code_rows(codes))


def _code_rows(codes: type[StrEnum]) -> Iterator[tuple[str, ...]]:
    for code, explanation in sorted(explanations(codes).items()):
        yield f"`{code}`", explanation.replace("|", r"\|")


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).write_text(text)
