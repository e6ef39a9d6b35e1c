"""Pods mount the callers file and nothing else of its Secret, and faulty callers are reported."""

import json

import pytest

from agentfolder.plan.names import CALLERS_KEY, CALLERS_PATH
from agentfolder.plan.rendering import render
from agentfolder.plan.sources.tokens import usable_token
from tests.support.inputs.manifests import (
    agent,
    caller,
    container_of,
    env_of,
    from_secret,
    key_ref,
    secret,
)
from tests.support.inputs.previews import errors, preview, the, warnings

ALICE, BOB = caller("alice"), caller("bob")
PINNED = {"runtime": {"image": "agentfolder:0.1.0"}}
GENERATED = {"token": b"t", "fingerprintKey": b"k"}
OTHER_OF_0_1_0 = secret("other-token", token="t", fingerprintKey="k")
OTHER = secret("other-token", token="t", fingerprintKey="k", adminToken="a", **{CALLERS_KEY: "{}"})
WHOLE_OF_OTHER = {"envFrom": [{"secretRef": {"name": "other-token"}, "prefix": "OTHER_"}]}


def messages(result, code):
    return [finding.message for finding in result.findings if finding.code == code]


@pytest.mark.parametrize(
    "spec", [{}, PINNED | {"a2a": {"callers": [ALICE]}}, PINNED | {"tools": {"approvers": []}}]
)
def test_just_that_key_is_mounted_as_a_directory(spec):
    deployment = the("Deployment", preview(agent(**spec)))

    container = container_of(deployment)
    directory, _, file = container["args"][container["args"].index("--callers") + 1].rpartition("/")
    (mount,) = (each for each in container["volumeMounts"] if each["mountPath"] == directory)
    volumes = deployment["spec"]["template"]["spec"]["volumes"]
    (volume,) = (each["secret"] for each in volumes if each["name"] == mount["name"])
    assert "subPath" not in mount
    assert volume["secretName"] == "desk-token"
    assert volume["items"] == [{"key": CALLERS_KEY, "path": file}]
    assert "adminToken" not in json.dumps(deployment)


def test_no_volume_can_replace_it():
    pod = {
        "volumes": [{"name": "v", "emptyDir": {}}],
        "volumeMounts": [{"name": "v", "mountPath": CALLERS_PATH}],
    }
    assert errors(preview(agent(pod=pod), limits={"locked": []})) == ["Reserved"]


def test_a_preview_shows_no_token_and_names_the_secrets_that_it_lacks():
    manifest = agent(a2a={"callers": [ALICE, caller("bob", "elsewhere")]})

    result = preview(manifest, secret("callers", alice="hunter22"))

    assert warnings(result) == ["RunsNotDurable"]
    assert the("Secret", result)["data"] == {}
    assert [source.name for source in result.unchecked] == ["elsewhere"]


@pytest.mark.parametrize("saved", [b"a-1", b"a-1\n", b"a-1\r\n", b"\xef\xbb\xbfa-1\r\n"])
def test_a_token_works_as_people_save_it(saved):
    assert usable_token(saved) == b"a-1"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({}, 'has no key "alice"'),
        ({"alice": " \n"}, "is blank"),
        ({"alice": "hunter\n22"}, "one line"),
        ({"alice": "hunteré"}, "ASCII"),
    ],
)
def test_a_caller_without_a_usable_token_is_only_a_warning(values, cause):
    result = preview(agent(a2a={"callers": [ALICE]}), secret("callers", **values))

    (message,) = messages(result, "CallerRevoked")
    assert (errors(result), cause in message, "hunter" in message) == ([], True, False)


def test_two_callers_with_one_token_are_named():
    result = preview(agent(a2a={"callers": [ALICE, BOB]}), secret("callers", alice="x", bob="x\n"))

    (message,) = messages(result, "TokenShared")
    assert (errors(result), '"alice" and "bob"' in message) == ([], True)


def test_so_is_a_caller_whose_token_is_a_bearer_token_too():
    listed = agent(a2a={"callers": [ALICE, BOB], "tokensSecretRef": key_ref("callers", "all")})
    generated = agent(
        a2a={"callers": [{"name": "alice", "tokenSecretRef": key_ref("desk-token", "token")}]}
    )
    others = secret("callers", alice="x", bob="y", all="z, x"), secret("desk-token", token="t")

    for manifest in (listed, generated):
        (message,) = messages(preview(manifest, *others), "TokenShared")
        assert '"alice" is also in A2A_BEARER_TOKENS' in message


def test_an_approver_who_is_no_caller_is_a_warning():
    manifest = agent(tools={"approvers": ["alice", "alcie"]})

    result = preview(manifest, defaults={"a2a": {"callers": [ALICE]}})

    (message,) = messages(result, "ApproverUnknown")
    assert (errors(result), '"alcie"' in message) == ([], True)
    assert message.endswith('did you mean "alice"?')


@pytest.mark.parametrize(
    ("issuer", "is_accepted"),
    [
        ("https://id.example.com", True),
        ("http://127.0.0.1:5556", True),
        ("http://[::1]/dex", True),
        ("http://dex.auth.svc:5556", True),
        ("http://dex.auth.svc.cluster.local.", True),
        ("http://id.example.com/x.svc", False),
        ("http://dex.svc.example.com", False),
        ("http://dex", False),
        ("http://[dex", False),
    ],
)
def test_an_issuer_over_plain_http_must_be_near(issuer, is_accepted):
    staff = {"name": "staff", "oidc": {"issuer": issuer, "audience": "agents"}}
    result = preview(agent(a2a={"callers": [staff]}))
    assert errors(result) == ([] if is_accepted else ["IssuerInsecure"])


@pytest.mark.parametrize("limits", [{}, {"images": ["*"]}])
def test_env_from_brings_no_admin_token(limits):
    result = preview(agent(**WHOLE_OF_OTHER), OTHER, limits=limits)

    variables = env_of(the("Deployment", result))
    assert variables["OTHER_adminToken"] == variables[f"OTHER_{CALLERS_KEY}"] == ""
    assert not messages(result, "AdminTokenExposed")


def test_a_pinned_agent_keeps_its_pods_then_and_is_warned():
    manifest = agent(**WHOLE_OF_OTHER, **PINNED)
    before, after = preview(manifest, OTHER_OF_0_1_0), preview(manifest, OTHER)

    assert render(before.plan, GENERATED) == render(after.plan, GENERATED)
    assert "AdminTokenExposed" in warnings(after)


def test_no_variable_may_name_an_admin_token_but_a_users_own():
    manifest = agent(env=[from_secret("KEY", "other-token", "adminToken")])

    assert errors(preview(manifest, OTHER)) == ["AdminTokenExposed"]
    assert errors(preview(manifest, secret("other-token", adminToken="a"))) == []


@pytest.mark.parametrize(
    ("spec", "count"),
    [
        ({"envFrom": [{"secretRef": {"name": "callers"}}]}, 2),
        ({"env": [from_secret("PEER", "callers", "bob")]}, 1),
        ({"env": [from_secret("PEER", "callers", "other")]}, 0),
    ],
)
def test_a_pod_that_would_get_a_callers_token_is_reported(spec, count):
    result = preview(agent(a2a={"callers": [ALICE, BOB]}, **spec))
    assert len(messages(result, "CallerTokenExposed")) == count


def test_the_agents_own_admin_token_is_masked_before_its_secret_exists():
    manifest = agent(envFrom=[{"secretRef": {"name": "desk-token", "optional": True}}])
    variables = container_of(the("Deployment", preview(manifest)))["env"]
    assert {"name": "adminToken", "value": ""} in variables
