"""Check a JWT's claims, and find the caller that they stand for."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import jwt
from jwt.types import Options

from agentfolder.api.callers import CallerEntry
from agentfolder.server.authentication.named_callers import named_caller
from agentfolder.server.authentication.signing_keys import ALGORITHMS, RefusedError
from agentfolder.server.caller import Caller
from agentfolder.typedefs import Json

SKEW_SECONDS = 60
LONGEST_SUBJECT = 255
"""In a caller's name. OpenID Connect allows no longer one."""
LONGEST_SHOWN = 200
_CHECKS = Options(
    verify_signature=False,  # SigningKeys checks it, once the claims have named the issuer.
    verify_exp=True,
    verify_nbf=True,
    verify_iat=True,
    require=["iss", "aud", "exp", "sub"],
)


def check_form(token: bytes, claims: Json) -> None:
    """Check what needs no key: the algorithm, the required claims and the times."""
    if (algorithm := jwt.get_unverified_header(token).get("alg")) not in ALGORITHMS:
        raise RefusedError(f"its alg {shown(algorithm)} is not one of {', '.join(ALGORITHMS)}")
    try:
        jwt.decode(token, leeway=SKEW_SECONDS, options=_CHECKS)
    except jwt.ExpiredSignatureError:
        raise RefusedError("it has expired") from None
    except jwt.ImmatureSignatureError:
        raise RefusedError("it is not valid yet; compare the clocks") from None
    except jwt.MissingRequiredClaimError as problem:
        raise RefusedError(f"it lacks the claim {problem.claim}") from None
    except jwt.PyJWTError:
        raise RefusedError("its exp, nbf or iat is not a number") from None
    if not all(claims[name] and isinstance(claims[name], str) for name in ("iss", "sub")):
        raise RefusedError("its iss or sub is empty or not text")


def holds(claims: Json, name: str, wanted: Iterable[str]) -> bool:
    """Whether a claim, which is one text or a list, holds one of the wanted values."""
    value = claims.get(name)
    return any(each in (value if isinstance(value, list) else [value]) for each in wanted)


def matches(entry: CallerEntry, claims: Json) -> bool:
    """Whether an entry for the token's issuer and audience lets its subject in."""
    if account := entry.service_account:
        return bool(claims["sub"] == f"system:serviceaccount:{account.namespace}:{account.name}")
    groups = entry.oidc.groups if entry.oidc else []
    return groups is None or holds(claims, "groups", groups)


def caller_of(claims: Json, entries: Sequence[CallerEntry]) -> Caller:
    """The one caller of all the entries that match. Their order does not matter."""
    first = min(entries, key=lambda entry: (entry.service_account is None, entry.name))
    caller = named_caller(first) if first.service_account else _subject(first.name, claims)
    names = frozenset(entry.name for entry in entries)
    return caller._replace(entries=names, admin=any(entry.admin for entry in entries))


def _subject(entry: str, claims: Json) -> Caller:
    # Stored as the owner of runs: never change how it is made.
    digest = hashlib.sha256(json.dumps([claims["iss"], claims["sub"]]).encode()).hexdigest()
    subject = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in claims["sub"])
    if len(subject) > LONGEST_SUBJECT:
        subject = f"{subject[: LONGEST_SUBJECT - 11]}...{digest[:8]}"
    return Caller(f"oidc:{digest}", f"{entry}:{subject}")


def shown(value: object) -> str:
    """A value of a token, short and printable, for the log."""
    try:
        text = json.dumps(value)
    except RecursionError:
        return "..."
    return text if len(text) <= LONGEST_SHOWN else f"{text[: LONGEST_SHOWN - 3]}..."
