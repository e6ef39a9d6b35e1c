"""Checks of a URL that need only its text."""

import re
from ipaddress import ip_address

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import CURLY_QUOTES, CURLY_QUOTES_FIX
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import Template

# A private-use character stands for each reference, whose value is not known here.
_UNKNOWN = "\ue000"
_AUTHORITY = re.compile(r"(https?)://([^/?#]*)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(
    rf"(\[[0-9A-Fa-f:.{_UNKNOWN}]++\]|[^\s:<>@\[\]\\^|%${{}}\"]++)(?::([0-9{_UNKNOWN}]{{0,5}}))?"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_HIGHEST_PORT = 65535


def check_url(
    file: FileContext, line: int, owner: str, url: Template, for_plain_http: Permission | None
) -> None:
    """Checks as much as the URL's references leave decided. Messages never show the URL."""
    text = _with_stand_ins(url)
    if text.startswith(_UNKNOWN):
        return
    start = _AUTHORITY.match(text)
    scheme, authority = start.groups() if start else ("", "")
    _, has_login, address = authority.rpartition("@")
    host = None if _CONTROL.search(text) else _host_in(address)
    if has_login:
        message = f"the URL of {owner} holds a user name or password; remove them"
        file.error(FolderCode.INVALID_URL, line, message)
    elif host is None:
        fix = CURLY_QUOTES_FIX if CURLY_QUOTES.match(text) else "write https://host/path"
        message = f"the URL of {owner} is not http(s) with a host; {fix}"
        file.error(FolderCode.INVALID_URL, line, message)
    elif for_plain_http and scheme.lower() == "http" and not _may_be_local(host):
        file.needs_permission(for_plain_http, line, f"{owner} is reached over plain http")
    if host and len(text.split()) > 1:
        message = f"the URL of {owner} holds a space; keep it on one line, or write %20"
        file.warn(FolderCode.INVALID_URL, line, message)


def url_origin(url: Template) -> str | None:
    """The scheme, host and port. Empty for an empty URL, and None where they cannot be told."""
    text = _with_stand_ins(url)
    if not (start := _AUTHORITY.match(text)):
        return None if text else ""
    return None if _UNKNOWN in start[2] or not _host_in(start[2]) else start[0].lower()


def _with_stand_ins(url: Template) -> str:
    return "".join(part if isinstance(part, str) else _UNKNOWN for part in url.parts)


def _host_in(address: str) -> str | None:
    if not (parts := _HOST_AND_PORT.fullmatch(address)):
        return None
    host, port = parts[1].lower(), parts[2] or ""
    if port.isdigit() and int(port) > _HIGHEST_PORT:
        return None
    if host.startswith("[") and _UNKNOWN not in host and _is_loopback(host[1:-1]) is None:
        return None
    return host.strip("[]")


def _may_be_local(host: str) -> bool:
    return is_local(host) or host.endswith(_UNKNOWN)


def is_local(host: str) -> bool:
    return host == "localhost" or host.endswith(".localhost") or bool(_is_loopback(host))


def _is_loopback(host: str) -> bool | None:
    """None when it is no IP address."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return None
