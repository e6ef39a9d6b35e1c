"""Profiles in a running operator. Each single rule has its test among the plan's."""

from tests.support.cluster.control_plane import OPERATOR_NAMESPACE
from tests.support.cluster.namespace import Namespace, codes
from tests.support.inputs.manifests import MODEL, agent, container_of, env_of, key_ref, secret

PROFILES = {
    "default": {
        "defaults": {"model": MODEL, "runtime": {"image": "registry.example.com/server:1"}},
        "limits": {"permissions": [], "images": ["registry.example.com/*"], "maxReplicas": 2},
    },
    "trusted": {"limits": {"namespaces": ["platform-*"]}},
}


def test_the_profile_supplies_what_the_agent_leaves_out(ns):
    ns.apply(agent(model={"name": "large"}))

    deployment = ns.wait("Deployment")

    assert container_of(deployment)["image"] == "registry.example.com/server:1"
    variables = env_of(deployment)
    assert (variables["MODEL"], variables["MODEL_BASE_URL"]) == ("large", MODEL["baseURL"])


def test_a_refused_spec_changes_no_pod(ns):
    ns.apply(agent())
    template = ns.template()

    ns.apply(agent(allowShell=True))
    assert codes(ns.status("ProfileViolation")) == ["PermissionNotAllowed"]
    ns.apply(agent(allowShell=True, profile="trusted"))
    assert codes(ns.status("ProfileViolation")) == ["NamespaceNotAllowed"]

    assert ns.template() == template


def test_no_profile_name_lifts_the_limit_on_replicas(ns):
    database = {"urlSecretRef": key_ref("db", "uri")}
    ns.apply(secret("db", uri="postgresql://db/runs"), agent(database=database))
    ns.status("RollingOut")

    for profile in ("default", "trusted", "unknown"):
        ns.apply(agent(database=database, replicas=9, profile=profile))
        ns.status("ProfileViolation")
        assert ns.get("Deployment")["spec"]["replicas"] == 2


def test_a_key_added_to_env_from_reaches_no_pod_unchecked(ns):
    ns.apply(secret("extra", LEVEL="debug"), agent(envFrom=[{"secretRef": {"name": "extra"}}]))
    ns.status("RollingOut")

    ns.apply(secret("extra", LEVEL="debug", PYTHONPATH="/etc/adam/agent"))

    assert codes(ns.status("ProfileViolation")) == ["VariableNotAllowed"]
    deployment = ns.get("Deployment")
    assert "envFrom" not in container_of(deployment)
    assert env_of(deployment).keys() & {"LEVEL", "PYTHONPATH"} == {"LEVEL"}


def test_the_operators_own_namespace_is_refused(control_plane, operator):
    own = Namespace(control_plane, OPERATOR_NAMESPACE)
    own.apply(agent())

    assert codes(own.status("ProfileViolation")) == ["NamespaceNotAllowed"]
    assert own.get("Deployment") is None
    own.delete("Agent")
