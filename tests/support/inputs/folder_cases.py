"""The whole folders of tests/unit/folder/cases, which test_conformance.py describes."""

import base64
from pathlib import Path

import yaml

CASES = [
    case
    for path in sorted((Path(__file__).parents[2] / "unit/folder/cases").glob("*.yaml"))
    for case in yaml.load(path.read_bytes(), yaml.CSafeLoader)
]


def files_of(case):
    return {path: _content(spec) for path, spec in case["files"].items()}


def _content(spec):
    if isinstance(spec, str):
        return spec
    if "base64" in spec:
        return base64.b64decode(spec["base64"])
    prefix, unit, count, suffix = spec["repeat"]
    return prefix + unit * count + suffix
