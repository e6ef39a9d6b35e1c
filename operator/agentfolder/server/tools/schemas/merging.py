"""Merge the `allOf`, unions and conditions of a normalized schema into a single schema."""

from agentfolder.server.tools.schemas.descriptions import as_json, with_note
from agentfolder.server.tools.schemas.normalization import as_list, may_be_object, without
from agentfolder.typedefs import Json


def flattened(schema: Json) -> Json:
    """Merges in `allOf`. All that stays under it is further unions."""
    merged = without(schema, "allOf", "const")
    if "const" in schema:
        merged["enum"] = [schema["const"]]
    for part in schema.get("allOf", []):
        merged = _merged(merged, flattened(part))
    return merged


def as_one_object(schema: Json) -> Json:
    """A flat schema as one object, which has the properties of its unions and conditions too."""
    result = without(schema, "anyOf", "oneOf", "allOf")
    for union in unions_of(schema):
        options = [as_one_object(flattened(option)) for option in union]
        result = _with_options(result, list(filter(may_be_object, options)))
    consequences = [
        schema.get("then"),
        schema.get("else"),
        *schema.get("dependentSchemas", {}).values(),
    ]
    for consequence in filter(None, consequences):
        known = result.get("properties", {})
        more = as_one_object(flattened(consequence)).get("properties", {})
        result["properties"] = known | without(more, *known)
    return result


def unions_of(schema: Json) -> list[list[Json]]:
    """The lists of options in a flat schema."""
    holders = [schema, *schema.get("allOf", [])]
    unions = [holder[key] for holder in holders for key in ("anyOf", "oneOf") if key in holder]
    return [list(filter(is_satisfiable, options)) for options in unions]


def is_satisfiable(schema: Json) -> bool:
    """Whether it is anything but `false`, which no value fits."""
    return schema.get("not") != {}


def _merged(first: Json, second: Json) -> Json:
    """Two flat schemas as one. Where both give a rule, the first one's is kept."""
    merged = without(second | first, "anyOf", "oneOf", "allOf")
    if unions := unions_of(first) + unions_of(second):
        merged["allOf"] = [{"anyOf": options} for options in unions]
    shared = first.keys() & second.keys()
    if "properties" in shared:
        ours, theirs = first["properties"], second["properties"]
        both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = ours | theirs | both
    if "items" in shared and first["items"] is not False and second["items"] is not False:
        merged["items"] = {"allOf": [first["items"], second["items"]]}
    if shared & {"if", "then", "else"}:
        # Only the first condition is told, but the second's properties have to be offered.
        offered = merged.get("properties", {})
        merged = without(merged, *{"if", "then", "else"} - first.keys())
        more = as_one_object(without(second, "anyOf", "oneOf", "allOf")).get("properties", {})
        merged["properties"] = offered | without(more, *offered)
    if "required" in shared:
        merged["required"] = first["required"] + second["required"]
    for key in shared & {"type", "enum"}:
        common = [value for value in as_list(first[key]) if value in as_list(second[key])]
        merged[key] = common or first[key]
    return merged


def _with_options(schema: Json, options: list[Json]) -> Json:
    """An object that also has the properties of each option, and requires what all of them do."""
    if not options:
        return schema
    properties = dict(schema.get("properties", {}))
    for name in dict.fromkeys(name for option in options for name in property_names(option)):
        given = [each["properties"][name] for each in options if name in each.get("properties", {})]
        allowed = list(filter(is_satisfiable, given))
        union = {"anyOf": allowed} if allowed else {}
        if name not in properties:
            properties[name] = union
        elif len(given) == len(options):
            properties[name] = {"allOf": [properties[name], union]}
    required = [n for n in properties if all(n in each.get("required", []) for each in options)]
    result = schema | {"properties": properties, "required": schema.get("required", []) + required}
    if any(each.get("additionalProperties", False) is not False for each in options):
        result.setdefault("additionalProperties", {})
    forms = list(dict.fromkeys(map(_form, options)))
    return with_note(result, f"Use one of these forms: {'; '.join(forms)}." if forms[1:] else "")


def property_names(option: Json) -> list[str]:
    return list(dict.fromkeys([*option.get("properties", {}), *option.get("required", [])]))


def _form(option: Json) -> str:
    """One option of a union, as `{kind: "page", id, title (optional)}`."""
    words = []
    for name in property_names(option):
        member = flattened(option.get("properties", {}).get(name, {}))
        values = member.get("enum", [])
        value = f": {as_json(values[0])}" if len(values) == 1 else ""
        need = "" if name in option.get("required", []) else " (optional)"
        words += [name + value + need] if is_satisfiable(member) else []
    return f"{{{', '.join(words)}}} {option.get('description', '')}".strip()
