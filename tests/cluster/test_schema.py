"""What a schema can refuse is refused at apply, and the check without a cluster agrees."""

import pytest

from agentfolder.api.schema import check_manifest
from tests.support.cluster.control_plane import eventually
from tests.support.inputs.manifests import MODEL, agent, from_secret, key_ref

REFUSED = {
    "no-files": agent(folder={}),
    "empty-files": agent(folder={"files": {}, "configMaps": []}),
    "format": agent(folder={"files": {"a": "b"}, "format": "other"}),
    "digest": agent(folder={"files": {"a": "b"}, "digest": "sha256:abc"}),
    "path-upwards": agent(folder={"configMaps": [{"name": "a", "path": "a/../b"}]}),
    "path-absolute": agent(folder={"configMaps": [{"name": "a", "path": "/a"}]}),
    "name-with-a-dot": agent("a.b"),
    "name-from-a-digit": agent("1a"),
    "name-too-long": agent("a" * 53),
    "unknown-field": agent(model=MODEL | {"baseUrl": "https://a"}),
    "password-in-url": agent(model={"baseURL": "https://me:secret@llm.example.com"}),
    "url-with-a-line-end": agent(model={"baseURL": "https://llm.example.com\n"}),
    "header-with-a-key": agent(model={"headers": {"X-API-Key": "a"}}),
    "header-name": agent(model={"headers": {"X Team": "a"}}),
    "header-name-with-a-line-end": agent(model={"headers": {"X-Team\n": "a"}}),
    "header-with-a-line-end": agent(model={"headers": {"X-Team": "a\nb"}}),
    "too-many-headers": agent(model={"headers": {f"X-{n}": "a" for n in range(33)}}),
    "alias-with-a-space": agent(model={"aliases": {"my sonnet": "a"}}),
    "temperature": agent(model={"settings": {"temperature": 2.5}}),
    "quoted-temperature": agent(model={"settings": {"temperature": "1"}}),
    "one-price": agent(model={"prices": {"input": 3}}),
    "no-scheme": agent(a2a={"publicURL": "desk.example.com"}),
    "quoted-flag": agent(mcp={"allowStdio": "true"}),
    "server-url-with-a-space": agent(mcp={"servers": {"a": {"url": "https://a b"}}}),
    "server-header-with-a-line-end": agent(mcp={"servers": {"a": {"headers": {"A": "a\n"}}}}),
    "server-command": agent(mcp={"servers": {"a": {"command": "a"}}}),
    "negative-replicas": agent(replicas=-1),
    "operators-variable": agent(env=[{"name": "MCP_ALLOW_STDIO", "value": "true"}]),
    "repeated-variable": agent(env=[{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]),
    "number-as-value": agent(env=[{"name": "A", "value": 1}]),
    "value-and-reference": agent(env=[from_secret("A", "s", "k") | {"value": "1"}]),
    "reference-to-nothing": agent(env=[{"name": "A", "valueFrom": {}}]),
    "env-from-nothing": agent(envFrom=[{"prefix": "A_"}]),
    "reference-without-key": agent(database={"urlSecretRef": {"name": "db"}}),
    "quantity": agent(storage={"size": "1 GB"}),
    "ingress-and-gateway": agent(expose={"host": "a", "ingress": {}, "gateway": {}}),
    "timeout-without-a-unit": agent(expose={"gateway": {"requestTimeout": "30"}}),
    "negative-grace": agent(pod={"terminationGracePeriodSeconds": -1}),
    "host-port": agent(
        pod={
            "sidecars": [
                {"name": "s", "image": "s", "ports": [{"containerPort": 1, "hostPort": 1}]}
            ]
        }
    ),
}
ACCEPTED = {
    "longest-name": agent("a" * 52),
    "all-of-model": agent(
        model={
            "api": "openai-responses",
            "check": True,
            "settings": {"temperature": 1, "topP": 0.9, "maxTokens": 9, "reasoningEffort": "low"},
            "contextWindow": 8192,
            "aliases": {f"{n:0512}": "a" * 512 for n in range(64)},
            "headers": {f"X-{n:0126}": "a" * 1024 for n in range(32)},
            "prices": {"input": 0, "output": 1e-7},
        }
    ),
    "all-of-a-server": agent(
        mcp={
            "servers": {
                "my docs.v2": {"url": "${URL}", "headers": {}, "disabled": False, "optional": True}
            }
        }
    ),
    "left-to-the-profile": agent(model={}, database={}, expose={"ingress": {}}),
    "dot-directory": agent(folder={"configMaps": [{"name": "a.2", "path": ".claude/skills/"}]}),
    "both-stores": agent(database={"urlSecretRef": key_ref("db", "uri")}, storage={"size": 5}),
    "operators-variable-in-a-sidecar": agent(
        pod={"sidecars": [{"name": "s", "image": "s", "env": [{"name": "HOME", "value": "/"}]}]}
    ),
}


@pytest.mark.parametrize("manifest", REFUSED.values(), ids=REFUSED)
def test_both_refuse(unwatched, manifest):
    assert not unwatched.try_apply(manifest, dryRun="All").is_success
    assert check_manifest(manifest)


@pytest.mark.parametrize("manifest", ACCEPTED.values(), ids=ACCEPTED)
def test_both_accept(unwatched, manifest):
    assert unwatched.try_apply(manifest, dryRun="All").is_success
    assert check_manifest(manifest) == []


def test_a_new_agent_is_not_healthy_and_has_no_default_but_replicas(unwatched):
    manifest = agent(mcp={}, runtime={}, storage={})

    stored = unwatched.apply(manifest)

    assert stored["status"] == {"observedGeneration": -1}
    assert stored["spec"] == manifest["spec"] | {"replicas": 1}


def test_kubectl_explain_teaches(unwatched):
    explain = ("explain", "agent.spec.mcp.allowInsecure")
    assert "plain http" in eventually(lambda: unwatched.kubectl(*explain, check=False).stdout)
