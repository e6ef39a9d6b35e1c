"""JWTs that let nobody in, and what the log says of them."""

import base64
import hmac
import json
import sys
import time

import jwt
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from agentfolder.server.authentication import refusal_log
from tests.support.server.agent_servers import serve
from tests.support.server.callers_files import authenticator, http_status, logged, mount_callers
from tests.support.server.issuers import SigningKey, fake_issuer


def segment(value):
    content = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(content).rstrip(b"=").decode()


def with_header(token, header, secret=None):
    """The token's claims under another header: unsigned, or with an HMAC."""
    signed = f"{segment(header)}.{token.split('.')[1]}"
    return f"{signed}.{segment(hmac.digest(secret, signed.encode(), 'sha256')) if secret else ''}"


def bad_tokens(issuer):
    """Each with words from the reason for its refusal."""
    good, now = issuer.token(), int(time.time())
    head, _, signature = good.split(".")
    public = issuer.keys[0].private.public_key()
    pem = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    return [
        (with_header(good, {"alg": "none"}), 'its alg "none" is not one of RS256, ES256'),
        (with_header(good, {"alg": "HS256", "kid": "first"}, pem), 'its alg "HS256"'),
        (with_header(good, {"alg": ["ES256"]}), "its alg"),
        (with_header(good, {}), "its alg null"),
        (with_header(good, {"alg": "RS256", "kid": "first"}), "no key of its issuer signed it"),
        (with_header(good, {"alg": "ES256", "kid": "first"}), "no key of its issuer signed it"),
        (f"{head}.{issuer.token(sub='bob').split('.')[1]}.{signature}", "no key of its issuer"),
        (SigningKey("unknown").sign(issuer.claims()), 'its kid is "unknown"'),
        (SigningKey("first").sign(issuer.claims()), 'its kid is "first"'),
        (issuer.token(iss=f"{issuer.url}/"), "no caller has exactly its issuer"),
        (issuer.token(iss=issuer.url[:-1] + "x"), "no caller has exactly its issuer"),
        (issuer.token(iss=[issuer.url]), "not text"),
        (issuer.token(aud="agents2"), 'its audience is "agents2" and must hold "agents"'),
        (issuer.token(aud={"agents": 1}), "its audience is"),
        (issuer.token(exp=now - 90), "it has expired"),
        (issuer.token(nbf=now + 600), "not valid yet"),
        (issuer.token(iat=now + 600), "not valid yet"),
        (issuer.token(exp="never"), "not a number"),
        (issuer.token(exp=float("inf")), "not a number"),
        (issuer.token(sub=""), "empty or not text"),
        (issuer.token(sub=7), "empty or not text"),
        *(
            (issuer.token(**{n: None}), f"lacks the claim {n}")
            for n in ("iss", "aud", "exp", "sub")
        ),
        ("..", "malformed"),
        ("a.b.c", "malformed"),
        (good + "!", "malformed"),
        (with_header(good, []), "malformed"),
        (with_header(good, {"alg": "ES256", "kid": {}}), "malformed"),
        (with_header(good, {"alg": "ES256", "crit": ["unknown"]}), "malformed"),
        (f"{head}.{segment([])}.{signature}", "malformed"),
        (f"{head}.{segment(bytes([255]))}.{signature}", "malformed"),
        (f"{head}.{segment(b'[' * 5000)}.{signature}", "malformed"),
    ]


async def test_a_bad_token_is_401_and_the_log_says_why(
    environment, tmp_path, issuer, caplog, monkeypatch
):
    monkeypatch.setattr(refusal_log, "PERIOD_SECONDS", 0)
    async with serve(environment(), callers_file=mount_callers(tmp_path, issuer.entry())) as agent:
        assert await http_status(agent, issuer.token()) == 200
        for token, words in bad_tokens(issuer):
            caplog.clear()
            assert await http_status(agent, token) == 401, words
            [refusal] = logged(caplog, "JWT refused")
            assert words in refusal.reason


async def test_json_that_is_nested_to_the_parsers_limit(tmp_path, issuer):
    head, claims, signature = issuer.token().split(".")
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        for depth in range(sys.getrecursionlimit() - 150, sys.getrecursionlimit()):
            nested = "[" * depth + "]" * depth
            deep_head = segment(f'{{"alg": "ES256", "x": {nested}}}'.encode())
            deep_claims = segment(
                json.dumps(issuer.claims(exp=2**40, sub=0)).replace(": 0", f": {nested}").encode()
            )
            assert await known.caller(f"{deep_head}.{claims}.{signature}") is None
            assert await known.caller(f"{head}.{deep_claims}.{signature}") is None


async def test_clocks_may_differ_by_a_minute(tmp_path, issuer):
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        now = int(time.time())
        assert await known.caller(issuer.token(exp=now - 5, nbf=now + 55, iat=now + 55))


async def test_no_key_or_address_is_taken_from_a_token(tmp_path, issuer):
    async with (
        fake_issuer() as stranger,
        authenticator(mount_callers(tmp_path, issuer.entry())) as known,
    ):
        [key], url = stranger.keys, f"{stranger.url}/keys"
        assert await known.caller(key.sign(issuer.claims(), jku=url, x5u=url, jwk=key.jwk)) is None
        assert await known.caller(stranger.token()) is None
    assert stranger.requests == []


@pytest.mark.filterwarnings("ignore:The RSA key")
async def test_a_published_key_that_is_unfit_signs_nothing(tmp_path, issuer):
    good, short = issuer.keys[0], SigningKey("short", "RS256", bits=1024)
    encrypting, leaked, broken = (SigningKey(name) for name in ("enc", "leaked", "broken"))
    encrypting.jwk["use"] = "enc"
    leaked.jwk |= jwt.get_algorithm_by_name("ES256").to_jwk(leaked.private, as_dict=True)
    broken.jwk |= {"x": 7}
    issuer.keys = [short, encrypting, leaked, broken, good]
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        callers = [await known.caller(key.sign(issuer.claims())) for key in issuer.keys]
    assert list(map(bool, callers)) == [False, False, False, False, True]


async def test_the_log_is_bounded(tmp_path, issuer, caplog, monkeypatch):
    monkeypatch.setattr(refusal_log, "monotonic", lambda: 0)
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        for subject in ["alice"] * 20 + [f"{number}{'x' * 999}" for number in range(20)]:
            await known.caller(issuer.token(sub=subject, exp=1))
        monkeypatch.setattr(refusal_log, "monotonic", lambda: 60)
        await known.caller(issuer.token(exp=1))

    *first_minute, later = logged(caplog, "JWT refused")
    assert len(first_minute) == 10
    assert [each.sub for each in first_minute].count('"alice"') == 1
    assert max(len(each.sub) for each in first_minute) == 200
    assert (later.iss, later.omitted) == (f'"{issuer.url}"', 11)
