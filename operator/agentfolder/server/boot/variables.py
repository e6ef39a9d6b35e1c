"""Read environment variables, collecting every problem. No message repeats a value."""

import ipaddress
from collections.abc import Callable, Mapping
from typing import TypeVar

from agentfolder.folder.checks.hosts import HostList
from agentfolder.folder.findings import Finding, error
from agentfolder.server.codes import ServerCode
from agentfolder.server.outbound_http import http_url, not_listed
from agentfolder.server.web.listener import ListenAddress

T = TypeVar("T")
Default = TypeVar("Default")


class Variables:
    """A typed reader of environment variables.

    A blank value counts as unset. A bad one is noted in `problems` and gives the default.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.problems: list[Finding] = []

    def refuse(self, name: str, problem: str) -> None:
        self.problems.append(error(ServerCode.SETTING_INVALID, name, None, f"{name} {problem}"))

    def text(self, name: str) -> str:
        return self.environment.get(name, "").strip()

    def require(self, name: str, what: str) -> str:
        if not self.text(name):
            self.refuse(name, f"is not set; set it to {what}")
        return self.text(name)

    def require_listed(self, name: str, address: str, hosts: HostList) -> None:
        if address and not hosts.allows(address):
            self.refuse(name, f"names {not_listed(hosts)}")

    def parsed(
        self, name: str, parse: Callable[[str], T], what: str, default: Default
    ) -> T | Default:
        try:
            return parse(self.text(name)) if self.text(name) else default
        except (ValueError, KeyError):
            self.refuse(name, f"must be {what}")
            return default

    def choice(self, name: str, choices: Mapping[str, T], default: Default) -> T | Default:
        what = f"one of {', '.join(choices)}"
        return self.parsed(name, lambda text: choices[text.lower()], what, default)

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, {"true": True, "false": False, "1": True, "0": False}, default)

    def integer(self, name: str, minimum: int, default: Default) -> int | Default:
        what = f"a whole number from {minimum} to a billion"
        return self.parsed(name, lambda text: int(_between(int(text), minimum, 1e9)), what, default)

    def number(self, name: str, minimum: float, default: Default) -> float | Default:
        what = f"a number from {minimum:g} to a billion"
        return self.parsed(name, lambda text: _between(float(text), minimum, 1e9), what, default)

    def address(self, name: str, default: Default) -> ListenAddress | Default:
        return self.parsed(name, _address, "an IP address and a port, like 0.0.0.0:8080", default)

    def url(self, name: str) -> str:
        return self.parsed(name, _http_url, "an http:// or https:// URL", "")


def _between(number: float, minimum: float, maximum: float) -> float:
    if not minimum <= number <= maximum:
        raise ValueError
    return number


def _address(text: str) -> ListenAddress:
    host, _, port = text.rpartition(":")
    ip = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
    return ListenAddress(str(ip), int(_between(int(port), 0, 65535)))


def _http_url(text: str) -> str:
    if " " in text or not text.isprintable() or not http_url(text):
        raise ValueError
    return text
