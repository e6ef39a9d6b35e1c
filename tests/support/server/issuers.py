"""Signing keys, and an OpenID Connect issuer on loopback that can be made to misbehave."""

import asyncio
import json
import time
from contextlib import asynccontextmanager

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from starlette.responses import JSONResponse

from tests.support.server.loopback import serving

AUDIENCE = "agents"
DISCOVERY = "/.well-known/openid-configuration"
_CURVES = {"ES256": ec.SECP256R1, "ES384": ec.SECP384R1, "ES512": ec.SECP521R1}


class SigningKey:
    def __init__(self, key_id="first", algorithm="ES256", bits=2048):
        self.key_id, self.algorithm = key_id, algorithm
        curve = _CURVES.get(algorithm)
        self.private = (
            ec.generate_private_key(curve()) if curve else rsa.generate_private_key(65537, bits)
        )
        writer = jwt.get_algorithm_by_name(algorithm)
        self.jwk = writer.to_jwk(self.private.public_key(), as_dict=True) | {"kid": key_id}

    def sign(self, claims, **headers):
        """A token that lasts an hour. None leaves out a claim or a header."""
        claims = {"exp": int(time.time()) + 3600, **claims}
        headers = {"kid": self.key_id, **headers}
        return jwt.PyJWS().encode(_json(claims), self.private, self.algorithm, _given(headers))


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


def _json(claims):
    return json.dumps(_given(claims)).encode()


class FakeIssuer:
    """`responses` replaces the answers by path, and nothing is answered while `awake` is clear."""

    def __init__(self):
        self.url = ""
        self.keys = [SigningKey()]
        self.requests = []
        self.responses = {}
        self.awake = asyncio.Event()
        self.awake.set()

    def entry(self, name="staff", admin=False, **oidc):
        return {
            "name": name,
            "admin": admin,
            "oidc": {"issuer": self.url, "audience": AUDIENCE, **oidc},
        }

    def claims(self, **changes):
        return {"iss": self.url, "aud": AUDIENCE, "sub": "alice", **changes}

    def token(self, **changes):
        return self.keys[0].sign(self.claims(**changes))

    @property
    def fetches(self):
        return self.requests.count(DISCOVERY)

    async def __call__(self, scope, receive, send):
        path = scope["path"]
        self.requests.append(path)
        await self.awake.wait()
        configuration = {"issuer": self.url, "jwks_uri": f"{self.url.rstrip('/')}/keys"}
        keys = {"keys": [key.jwk for key in self.keys]}
        usual = JSONResponse(configuration if path == DISCOVERY else keys)
        await self.responses.get(path, usual)(scope, receive, send)


@asynccontextmanager
async def fake_issuer(**tls_files):
    issuer = FakeIssuer()
    async with serving(issuer, lifespan="off", interface="asgi3", **tls_files) as issuer.port:
        issuer.url = f"{'https' if tls_files else 'http'}://127.0.0.1:{issuer.port}"
        try:
            yield issuer
        finally:
            issuer.awake.set()


def log_in(issuer, subject, client="agents"):
    """The ID token from oidc-provider-mock's code flow. The redirect is not followed."""
    common = {"client_id": client, "redirect_uri": f"{issuer}/back"}
    query = common | {"response_type": "code", "scope": "openid"}
    with httpx.Client(base_url=issuer, trust_env=False, verify=False) as http:
        back = http.post("oauth2/authorize", params=query, data={"sub": subject})
        code = httpx.URL(back.headers["Location"]).params["code"]
        grant = common | {"grant_type": "authorization_code", "code": code}
        return http.post("oauth2/token", data=grant, auth=(client, "any")).json()["id_token"]
