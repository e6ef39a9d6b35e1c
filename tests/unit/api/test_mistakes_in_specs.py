"""A mistake in an Agent or a profile is named, with its field."""

import pytest

from agentfolder.api.profile import ProfileError, load_profiles
from agentfolder.api.schema import check_manifest
from tests.support.inputs.manifests import agent


@pytest.mark.parametrize(
    ("spec", "field", "text"),
    [
        ({"model": {"baseUrl": "https://a"}}, "spec.model.baseUrl", 'did you mean "baseURL"'),
        ({"env": [{"name": "A", "valu": "1"}]}, "spec.env[0].valu", 'did you mean "value"'),
        ({"env": [{"name": "A", "value": 1}]}, "spec.env[0].value", "put it in quotes"),
        ({"env": [{"name": "MODEL", "value": "m"}]}, "spec.env[0]", "the operator sets"),
        ({"model": {"baseURL": "llm.example.com"}}, "spec.model.baseURL", "http:// or https://"),
        ({"profile": "Team A"}, "spec.profile", "a-z, 0-9 and inner hyphens"),
        ({"replicas": "2"}, "spec.replicas", "without quotes"),
        ({"folder": None}, "spec.folder", "is required"),
        ({"storage": {"size": "1Gi\n"}}, "spec.storage.size", "such as 500m"),
        (
            {"pod": {"volumes": [{"name": "v", "secret": {}}]}},
            "spec.pod.volumes[0].secret.secretName",
            "is required",
        ),
    ],
)
def test_in_an_agent(spec, field, text):
    ((path, message),) = check_manifest(agent(**spec))
    assert path == field
    assert text in message


def test_a_refused_value_is_not_repeated():
    ((_, message),) = check_manifest(agent(model={"baseURL": "https://me:hunter22@llm"}))
    assert "hunter22" not in message


def test_a_null_is_an_absent_field():
    manifest = agent()
    manifest["spec"]["env"] = None
    assert check_manifest(manifest) == []


@pytest.mark.parametrize(
    ("profiles", "text"),
    [
        (["default"], "must be a map"),
        ({"default": "strict"}, "profiles.default: must be a map"),
        ({"Team A": {}}, "DNS label"),
        ({"a": {"limit": {}}}, 'profiles.a.limit: unknown field; did you mean "limits"'),
        ({"a": {"defaults": {"replicas": 2}}}, "profiles.a.defaults.replicas: unknown field"),
        ({"a": {"defaults": {"folder": {}}}}, "profiles.a.defaults.folder: unknown field"),
        ({"a": {"defaults": {"allowTo": [{"ports": [{"prot": 1}]}]}}}, "ports[0].prot: unknown"),
        ({"a": {"limits": {"locked": ["pod.volume"]}}}, '"pod.volume" is not a field'),
        ({"a": {"limits": {"locked": ["env.name"]}}}, '"env.name" is not a field'),
        ({"a": {"limits": {"locked": ["replicas"]}}}, "maxReplicas"),
        ({"a": {"limits": {"permissions": ["allowStdio"]}}}, "mcp.allowStdio"),
    ],
)
def test_in_a_profile(profiles, text):
    with pytest.raises(ProfileError) as refused:
        load_profiles(profiles)
    assert text in str(refused.value)


def test_the_default_profile_always_exists():
    assert load_profiles({"team": None}).keys() == {"default", "team"}
