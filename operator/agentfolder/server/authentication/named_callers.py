"""The named callers of one version of the callers file, arranged for look-up."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from agentfolder.api.callers import CallerEntry, CallersFile
from agentfolder.server.authentication.issuer_urls import url_problem
from agentfolder.server.caller import Caller

ADMIN = Caller("admin", "adminToken", admin=True)

log = logging.getLogger(__name__)


class NamedCallers:
    """The usable entries of the file and of `--values`. Each of the others gets a warning."""

    def __init__(
        self, file: CallersFile, from_values: Sequence[CallerEntry], listed: Collection[str]
    ) -> None:
        """`listed` holds the digests of A2A_BEARER_TOKENS."""
        self.file = file
        self.entries = [each for each in (*file.callers, *from_values) if self._is_usable(each)]
        self.by_digest = dict(self._token_callers(listed))
        self.issuers = sorted({each.oidc.issuer for each in self.entries if each.oidc})
        self.takes_jwts = any(not each.token_digest for each in self.entries)

    def _is_usable(self, entry: CallerEntry) -> bool:
        if [entry.token_digest, entry.service_account, entry.oidc].count(None) != 2:
            _warn(entry.name, "set exactly one of tokenDigest, serviceAccount and oidc")
        elif entry.service_account and not self.file.cluster:
            _warn(entry.name, "the file has no cluster keys to verify a ServiceAccount with")
        elif entry.oidc and (problem := url_problem(entry.oidc.issuer)):
            _warn(entry.name, f"its issuer {problem}")
        else:
            return True
        return False

    def _token_callers(self, listed: Collection[str]) -> Iterator[tuple[str, Caller]]:
        holders: defaultdict[str, list[Caller]] = defaultdict(list)
        if digest := self.file.admin_token_digest:
            holders[digest].append(ADMIN)
        for entry in self.entries:
            if entry.token_digest:
                holders[entry.token_digest].append(named_caller(entry))
        for digest, (caller, *others) in holders.items():
            if others:
                names = ", ".join(each.name for each in (caller, *others))
                _warn(names, "they share one token; give each its own")
            elif not (caller.admin and digest in listed):
                yield digest, caller
            else:
                reason = "its token is also in A2A_BEARER_TOKENS; give it one of its own"
                log.warning("caller is no admin", extra={"caller": caller.name, "reason": reason})
                if caller is not ADMIN:
                    yield digest, caller._replace(admin=False)


def named_caller(entry: CallerEntry) -> Caller:
    return Caller(f"name:{entry.name}", entry.name, frozenset({entry.name}), entry.admin)


def _warn(name: str, reason: str) -> None:
    log.warning("caller is locked out", extra={"caller": name, "reason": reason})
