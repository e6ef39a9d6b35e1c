"""Names that every model provider accepts, for tools and arguments whose own names some refuse."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable

# Gemini wants a letter or an underscore first. The rest is OpenAI's and Anthropic's rule.
_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
# Anthropic's rule, which it applies only to the outermost properties of a schema.
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_HEAD, _TAIL, _DIGEST = 24, 32, 6


def tool_aliases(server: str, names: Collection[str]) -> dict[str, str]:
    """An alias for each of a server's tool names that needs one."""
    return _aliases(names, _TOOL_NAME, server)


def spellings(tool: str) -> set[str]:
    """A tool's own name, and that name as folders write it, with `_` for any odd character."""
    return {tool, re.sub(r"[^A-Za-z0-9_-]", "_", tool)}


def argument_aliases(names: Collection[str]) -> dict[str, str]:
    """An alias for each of a tool's argument names that needs one."""
    return _aliases(names, _ARGUMENT_NAME, "")


def _aliases(names: Iterable[str], accepted: re.Pattern[str], scope: str) -> dict[str, str]:
    """An alias for each name that is not accepted.

    Each ends in a digest of its name, so other names can come and go without changing it.
    """
    taken = set(names)
    aliases = {}
    for name in sorted(name for name in taken if not accepted.fullmatch(name)):
        alias, digest = name, f"{scope}/{name}"
        while alias in taken:
            digest = hashlib.sha256(digest.encode(errors="surrogatepass")).hexdigest()
            alias = f"{_readable_part(name)}_{digest[:_DIGEST]}"
        taken.add(alias)
        aliases[name] = alias
    return aliases


def _readable_part(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9_-]+", "_", letters).strip("_")
    if not text[:1].isalpha():
        text = f"_{text}"
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}_{text[-_TAIL:]}"
