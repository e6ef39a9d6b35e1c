"""The check of a script tool's source, whether it is in the folder or in the workspace."""

_MAX_KIB = 128
# The engine offers no way out with or without these. Refusing them keeps scripts portable.
_FORBIDDEN = ("import ", "import(", "eval(", "Function(", "Worker(", "WebSocket", "fetch(")


def source_problem(source: bytes) -> str | None:
    """What is wrong, as words such as `is larger than 128 KiB`."""
    if len(source) > _MAX_KIB * 1024:
        return f"is larger than {_MAX_KIB} KiB"
    for word in _FORBIDDEN:
        if word.encode() in source:
            return f"contains {word!r}, which a script may not use"
    return None
