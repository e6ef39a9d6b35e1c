"""Checks of an HTTP header's value, as written or once filled in. None quotes the value."""

import re
import unicodedata

SCHEMES = ("bearer", "basic", "token", "apikey", "api-key", "bot")
CONTROL_BUT_TAB = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_SCHEME = f"({'|'.join(SCHEMES)})"
_SCHEME_ALONE = re.compile(rf"""{_SCHEME}:?(\s+(""|''))?""", re.IGNORECASE)
_WRONG_STARTS = {
    r"(bearer|basic|token)\s+(bearer|basic|token)\s": (
        "has a scheme, such as Bearer, twice; keep one"
    ),
    r"(bearer|basic)\s++\S++\s": "has a space inside its token; remove it",
    r"""(bearer|basic)\s++["']|["'](bearer|basic|token)\s""": "holds quotes; remove them",
    r"(bearer|basic):\s": "has a colon after its scheme; remove it",
    r"authorization:\s": "starts with the header's name; remove that",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def lacks_credential(value: str) -> bool:
    """Whether it is a scheme, such as `Bearer`, with nothing after it."""
    return bool(_SCHEME_ALONE.fullmatch(value.strip()))


def value_problem(value: str) -> str | None:
    """What is wrong and the fix, as words to follow the header's name.

    Space at either end is never sent, so a final newline is fine.
    """
    if lacks_credential(value):
        return "has no credential after its scheme; add the token"
    if CONTROL_BUT_TAB.search(value.strip()):
        return "holds a line break or control character; remove it"
    if found := _NOT_ASCII.search(value):
        return f"holds {_described(found[0])}, which is not ASCII; type the value again"
    for start, problem in _WRONG_STARTS.items():
        if re.match(start, value.strip(), re.IGNORECASE):
            return problem
    return None


def _described(character: str) -> str:
    """Names a character that comes with pasting. Any other may be part of a secret."""
    if unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cf", "Pi", "Pf"):
        return f"U+{ord(character):04X} ({unicodedata.name(character).lower()})"
    return "a character"
