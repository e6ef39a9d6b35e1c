"""The operator gets the rights that it uses and no others, where it watches and nowhere else."""

from tests.support.inputs.chart import render, the

READ = {"get", "list", "watch"}
OWNED = READ | {"create", "patch", "delete"}
NEEDED = {
    "agents": READ,
    "agents/status": {"patch"},
    "agents/finalizers": {"update"},
    "configmaps": OWNED,
    "deployments": OWNED,
    "deployments/scale": {"patch"},
    "events": {"create", "list"},
    "httproutes": OWNED,
    "ingresses": OWNED,
    "jobs": OWNED,
    "networkpolicies": OWNED,
    "persistentvolumeclaims": OWNED - {"delete"},
    "poddisruptionbudgets": OWNED,
    "pods": {"list", "watch"},
    "replicasets": {"list", "watch"},
    "secrets": OWNED,
    "services": OWNED,
}
LEASES = {"leases": {"get", "create", "update"}}


def verbs(role):
    return {name: set(rule["verbs"]) for rule in role["rules"] for name in rule["resources"]}


def granted(objects):
    """By namespace, with None for the whole cluster."""

    def key(kind, name, item):
        return kind, name, item["metadata"].get("namespace")

    by_key = {key(item["kind"], item["metadata"]["name"], item): item for item in objects}
    account = the("ServiceAccount", objects)["metadata"]
    subject = {"kind": "ServiceAccount", "name": account["name"], "namespace": account["namespace"]}
    rights = {}
    for binding in (item for item in objects if item["kind"].endswith("Binding")):
        assert binding["subjects"] == [subject]
        role = by_key[key(binding["roleRef"]["kind"], binding["roleRef"]["name"], binding)]
        rights.setdefault(binding["metadata"].get("namespace"), {}).update(verbs(role))
    return rights


def aggregated(objects):
    prefix = "rbac.authorization.k8s.io/aggregate-to-"
    return {
        label.removeprefix(prefix): verbs(item)
        for item in objects
        for label in item["metadata"].get("labels", {})
        if label.startswith(prefix)
    }


def test_cluster_wide():
    assert granted(render()) == {None: NEEDED, "platform": LEASES}


def test_watched_namespaces_get_roles_and_nothing_is_cluster_wide():
    objects = render(watchNamespaces=["a", "123"], crds={"install": False})
    assert granted(objects) == {"a": NEEDED, "123": NEEDED, "platform": LEASES}
    assert all("namespace" in item["metadata"] for item in objects)


def test_watching_only_its_own_namespace():
    assert granted(render(watchNamespaces=["platform"])) == {"platform": NEEDED | LEASES}


def test_viewers_read_agents_and_editors_write_all_but_their_status():
    roles = aggregated(render())
    assert set(roles) == {"view", "edit"}
    assert set().union(*roles["view"].values()) == READ
    assert roles["edit"]["agents"] >= OWNED | {"update"}
    assert roles["edit"]["agents/scale"] >= {"get", "patch", "update"}
    assert roles["edit"]["agents/status"] == {"get"}


def test_aggregation_can_be_turned_off():
    assert aggregated(render(rbac={"aggregate": False})) == {}
