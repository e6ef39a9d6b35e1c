"""The host of an address, and a profile's `limits.hosts`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple, Self

# Stricter than any HTTP client. They disagree about a backslash, a space, %2e and 0x7f.1.
_START = re.compile(
    r"(?>[a-z][a-z0-9+.-]*+://)?+(?:[^/?#\\\x00-\x20]*@)?"
    r"(?:\[(?P<ipv6>[0-9a-f.]*+:[0-9a-f:.]++)\]|(?P<name>[-\w]++(?>\.[-\w]++)*+)\.?+)"
    r"(?>:[0-9]++)?+(?:[/?#]|\Z)",
    re.ASCII | re.IGNORECASE,
)
_ENDS_IN_A_NUMBER = re.compile(r"(^|\.)([0-9]+|0x[0-9a-f]*)$")
_GLOB_OF_IP_ADDRESSES = re.compile(r"[-.*?!\[\]]*+[0-9][-0-9.*?!\[\]]*+")
_ADDRESS_VARIABLES = re.compile(r"(?i:(https?|all)_proxy)|OTEL_\w+_ENDPOINT|GIBSON_URL")


def host_of(address: str) -> str | None:
    """The host of a URL or of `host:port`, in one spelling. None if clients could differ on it."""
    if not (found := _START.match(address.strip())):
        return None
    host = (found["ipv6"] or found["name"]).lower()
    if not _is_ip_address(host):
        return host
    with suppress(ValueError):
        return str(ip_address(host))
    return None


def is_address_variable(name: str) -> bool:
    """Whether a variable's value is an address that a pod sends data to, such as a proxy."""
    return _ADDRESS_VARIABLES.fullmatch(name) is not None


class HostList(NamedTuple):
    """The hosts that an agent may connect to."""

    globs: tuple[str, ...] | None = None
    """None allows any host."""

    @classmethod
    def of(cls, globs: Iterable[str] | None) -> Self:
        return cls(None if globs is None else tuple(dict.fromkeys(map(_in_one_spelling, globs))))

    def allows(self, address: str) -> bool:
        if self.globs is None:
            return True
        if (host := host_of(address)) is None:
            return False
        return _pattern(self.globs, _is_ip_address(host)).match(host) is not None

    def __str__(self) -> str:
        return "any" if self.globs is None else ", ".join(self.globs) or "none"


def _is_ip_address(host: str) -> bool:
    return ":" in host or _ENDS_IN_A_NUMBER.search(host) is not None


def _in_one_spelling(glob: str) -> str:
    glob = re.sub(r"^\[(.*:.*)\]$", r"\1", glob.lower().removesuffix("."))
    with suppress(ValueError):
        return str(ip_address(glob))
    return glob


@lru_cache
def _pattern(globs: tuple[str, ...], for_ip_address: bool) -> re.Pattern[str]:
    """All the globs as one. `10.*` is not for names, or it would let 10.example.com through."""
    usable = (g for g in globs if for_ip_address or not _GLOB_OF_IP_ADDRESSES.fullmatch(g))
    return re.compile("|".join(map(translate, usable)) or "(?!)")
