"""Drift detection: whether an object is still as applied, read from its managed fields.

Whoever changes or removes a field takes it from its manager. So drift shows without comparing
values, which the API server defaults and normalises, and fields that others add do not count.
"""

import json
from typing import Any

from agentfolder.plan.names import APPLIED, annotation
from agentfolder.typedefs import Json

MANAGER = "agentfolder"
_UNTRACKED = ("apiVersion", "kind", "name", "namespace")


def is_current(desired: Json, live: Json) -> bool:
    return annotation(live, APPLIED) == annotation(desired, APPLIED) and manages_fields(
        desired, live
    )


def manages_fields(desired: Json, live: Json) -> bool:
    """Whether the operator manages every field that it wants."""
    tracked = {key: value for key, value in desired.items() if key not in _UNTRACKED}
    tracked["metadata"] = {k: v for k, v in desired["metadata"].items() if k not in _UNTRACKED}
    ours = [entry["fieldsV1"] for entry in _entries(live) if _is_our_apply(entry)]
    return bool(ours) and _covers(ours[0], tracked)


def reclaimed_fields(desired: Json, live: Json) -> list[Json] | None:
    """New managed fields, if some of ours were written other than by our own apply.

    A restore tool, say, manages all that it recreates. Unless we take that over, a variable that
    leaves the spec later would stay in the Deployment.
    """
    entries = _entries(live)
    adopted = [entry for entry in entries if not _is_our_apply(entry) and _holds_our_fields(entry)]
    if not adopted:
        return None
    fields: Json = next((entry["fieldsV1"] for entry in entries if _is_our_apply(entry)), {})
    for entry in adopted:
        fields = _union(fields, _without_foreign_metadata(entry["fieldsV1"], desired))
    ours = {**adopted[0], "manager": MANAGER, "operation": "Apply", "fieldsV1": fields}
    return [ours, *(each for each in entries if each not in adopted and not _is_our_apply(each))]


def _entries(live: Json) -> list[Json]:
    return [entry for entry in live["metadata"].get("managedFields", ()) if "fieldsV1" in entry]


def _is_our_apply(entry: Json) -> bool:
    return (entry.get("manager"), entry["operation"]) == (MANAGER, "Apply")


def _holds_our_fields(entry: Json) -> bool:
    """Whether an entry of managed fields is a write of ours, or a copy of one, as by a restore."""
    annotations = entry["fieldsV1"].get("f:metadata", {}).get("f:annotations", {})
    by_us = entry.get("manager") == MANAGER and not entry.get("subresource")
    return by_us or f"f:{APPLIED}" in annotations


def _covers(fields: Json, value: Any) -> bool:
    if not fields:
        return True  # A leaf, or something that is managed as a whole.
    if isinstance(value, dict):
        return all(f"f:{k}" in fields and _covers(fields[f"f:{k}"], v) for k, v in value.items())
    if isinstance(value, list):
        items = [(json.loads(key[2:]), inner) for key, inner in fields.items() if key[0] == "k"]
        return all(
            any(_identifies(key, item) and _covers(inner, item) for key, inner in items)
            for item in value
        )
    return True


def _identifies(key: Json, item: Json) -> bool:
    """Whether a list item has this key, which can hold a default, such as a port's protocol."""
    return all(item.get(name, wanted) == wanted for name, wanted in key.items())


def _union(first: Json, second: Json) -> Json:
    return {key: _union(first.get(key, {}), second.get(key, {})) for key in first | second}


def _without_foreign_metadata(fields: Json, desired: Any) -> Json:
    """The fields, less the labels and annotations that we do not ask for and must not remove."""
    kept = {}
    for key, inner in fields.items():
        wanted = desired.get(key[2:], {}) if isinstance(desired, dict) else {}
        if key in ("f:labels", "f:annotations"):
            inner = {name: {} for name in inner if name[2:] in wanted}
            if not inner:
                continue
        kept[key] = _without_foreign_metadata(inner, wanted)
    return kept
