"""An issuer's public keys, and the check of a JWT's signature against them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import jwt

# Kubernetes signs with any of these. Never HS256, whose key would be the public one.
ALGORITHMS = ("RS256", "ES256", "ES384", "ES512")
MAX_KEYS = 100


class RefusedError(Exception):
    """A JWT lets nobody in. The message is for the agent's owner, and never holds the token."""


class SigningKeys:
    """The keys of a JSON Web Key Set that can verify a signature. The others are left out."""

    def __init__(self, documents: Iterable[object] = ()) -> None:
        self._keys = list(filter(None, map(_public_key, documents)))[:MAX_KEYS]

    def signed(self, token: bytes) -> bool:
        """Whether one of the keys signed the token. Its header only chooses among them."""
        key_id = jwt.get_unverified_header(token).get("kid")
        reader = jwt.PyJWS(options={"verify_signature": True, "enforce_minimum_key_length": True})
        for key in self._keys:
            if key_id is None or key.key_id in (key_id, None):
                with suppress(jwt.PyJWTError):
                    reader.decode(token, key, [key.algorithm_name])
                    return True
        return False


def _public_key(document: Any) -> jwt.PyJWK | None:
    # With "d" it is a private key, which whoever read it can sign with.
    if isinstance(document, dict) and document.get("use", "sig") == "sig" and "d" not in document:
        with suppress(jwt.PyJWTError, KeyError, NotImplementedError, TypeError, ValueError):
            key = jwt.PyJWK(document)
            return key if key.algorithm_name in ALGORITHMS else None
    return None
