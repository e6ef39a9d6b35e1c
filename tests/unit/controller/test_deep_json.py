"""JSON is read unchanged down to a fixed depth, and emptied below it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentfolder.controller.kube.decoding import MAX_DEPTH, decode

TEXTS = st.text(alphabet='[]{}"\\\né', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=8,
)


def emptied(value, level=1):
    if not isinstance(value, dict | list):
        return value
    if level == MAX_DEPTH:
        return type(value)()
    if isinstance(value, list):
        return [emptied(item, level + 1) for item in value]
    return {key: emptied(item, level + 1) for key, item in value.items()}


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES, TEXTS, st.integers(MAX_DEPTH - 4, MAX_DEPTH + 1))
def test_only_what_lies_too_deep_is_lost_whatever_strings_hold(value, text, levels):
    for _ in range(levels):
        value = {f"before{text}": text, "inner": value, "after": [text]}

    assert decode(json.dumps(value).encode()) == emptied(value)


@pytest.mark.parametrize("text", [b"", b'{"a":', b"[" * 100, b'{"a":"' + b"[" * 100, b"]" * 100])
def test_broken_json_stays_an_error(text):
    with pytest.raises(json.JSONDecodeError):
        decode(text)
