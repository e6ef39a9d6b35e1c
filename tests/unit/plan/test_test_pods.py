"""A test pod has the serving pod's variables and sidecars, but no tokens, runs or callers."""

import json

import pytest

from agentfolder.plan.objects.job import job as job_for
from tests.support.cluster.gated_cluster import CASE, GatedCluster
from tests.support.inputs.manifests import agent, env_of, key_ref, secret
from tests.support.inputs.previews import errors, preview, warnings

SPEC = {
    "env": [{"name": "LEVEL", "value": "debug"}],
    "envFrom": [{"secretRef": {"name": "all"}}],
    "pod": {"sidecars": [{"name": "mcp", "image": "mcp:1"}]},
    "tools": {"deny": ["*delete*"]},
    "budget": {"dailyTokens": 5},
    "tests": {"runs": 2, "timeoutSeconds": 100},
}


@pytest.fixture(params=[{"storage": {}}, {"database": {"urlSecretRef": key_ref("all", "db")}}])
async def pods(request):
    """The Deployment, and the Job of the next revision."""
    cluster = GatedCluster()
    cluster.client.put(secret("all", db="postgresql://db", A2A_BEARER_TOKENS="t"))
    await cluster.serve_tested("One.", **SPEC, **request.param)
    cluster.edit_prompt("Two.")
    await cluster.reconcile()
    return cluster.deployment, cluster.jobs[0]


async def test_its_variables_differ_only_in_tokens_and_database(pods):
    deployment, job = pods

    assert env_of(job) == env_of(deployment) | {"A2A_BEARER_TOKENS": "", "DATABASE_URL": ""}


async def test_it_mounts_neither_the_claim_nor_the_operators_secret(pods):
    serving, testing = (each["spec"]["template"]["spec"] for each in pods)

    assert not {"persistentVolumeClaim", "secret"} & set(json.dumps(testing["volumes"]).split('"'))
    assert testing["initContainers"] == serving["initContainers"]
    assert (testing["restartPolicy"], testing["activeDeadlineSeconds"]) == ("Never", 400)


async def test_nothing_that_selects_serving_pods_selects_it(pods):
    deployment, job = pods
    labels = job["spec"]["template"]["metadata"]["labels"]

    assert not deployment["spec"]["selector"]["matchLabels"].items() <= labels.items()


async def test_its_values_have_the_tests_and_the_tool_rules_but_no_budget(pods):
    metadata = pods[1]["spec"]["template"]["metadata"]

    assert json.loads(metadata["annotations"]["agentfolder.dev/values"]) == {
        "model": {"check": True},
        "tools": SPEC["tools"],
        "tests": SPEC["tests"] | {"threshold": 1, "tags": [], "realTools": False},
    }


def test_the_longest_name_fits_a_label():
    name = job_for("a" * 52, 2**31 - 1, {}, {})["metadata"]["name"]

    assert len(name) <= 63


def test_validate_knows_what_the_gate_will_say_of_the_cases():
    cases = {key.replace("__", "/"): text for key, text in CASE.items()}

    assert "NoTestCases" in warnings(preview(agent(tests={})))
    misspelt = preview(agent(files=cases, tests={"tags": ["smok"]}))
    assert errors(misspelt) == ["NoTestCases"]
    assert misspelt.findings[0].message.endswith('did you mean "smoke"?')
    assert errors(preview(agent(files=cases, tests={"tags": ["smoke"]}))) == []


def test_the_adam_runtime_cannot_run_tests():
    adam = {"runtime": {"type": "adam"}, "database": {"urlSecretRef": key_ref("db", "url")}}
    locked = {"defaults": {"tests": {}}, "limits": {"locked": ["tests.threshold"]}}

    assert errors(preview(agent(**adam, tests={}))) == ["RuntimeMismatch"]
    assert errors(preview(agent(**adam), **locked)) == ["RuntimeMismatch"]
    assert warnings(preview(agent(**adam), defaults={"tests": {}})) == ["FieldIgnored"]


def test_render_shows_the_job_to_policy_checks_and_says_that_it_cannot_follow_a_pin():
    result = preview(agent(tests={}, allowFrom=[]))

    assert [body["kind"] for body in result.test_objects] == ["NetworkPolicy", "Job"]
    assert preview(agent()).test_objects == ()
    assert "RevisionPinned" in warnings(preview(agent(pinRevision=2)))
