"""The weight of JSON: a measure, in bytes, that its memory once parsed is in proportion to."""

import re

SMALL_BYTES = 16 << 10
"""Up to this weight nothing waits for a turn. The limit on open requests bounds the sum."""
VALUE_BYTES = 40
"""Parsed, a value such as `{}` takes as much memory as a text of this length, with its copies."""
CONTAINER_VALUES = 4
"""What an object or an array counts on top of its values. Protobuf takes up to 1 KiB for one."""

_STRING = re.compile(rb'"(?>[^"\\]++|\\.)*+"?')
_FEW_VALUES = 100


def most_values(json: bytes | bytearray) -> int:
    """An upper bound on the values in any piece of JSON, which counts punctuation in texts too."""
    return sum(map(json.count, b",[{"))


def has_more_values(json: bytes | bytearray, limit: int) -> bool:
    """Whether it is over a limit on values, against which an object or an array counts more."""

    def is_over(text: bytes | bytearray) -> bool:
        return text.count(b",") + CONTAINER_VALUES * sum(map(text.count, b"[{")) > limit

    # Each value has at most a key and a text, so any further strings mean too many values.
    return is_over(json) and is_over(_STRING.sub(b"", json, 2 * limit + 2))


def weight_of(json: bytes) -> int:
    if (values := most_values(json)) > _FEW_VALUES:
        values = most_values(_STRING.sub(b"", json))
    return len(json) + values * VALUE_BYTES
