"""A kubelet mounts the keys of a ConfigMap's binaryData, but makes no variables of them."""

from base64 import b64encode

from agentfolder.plan.workload import FINGERPRINT_KEY
from tests.support.inputs.manifests import NEEDS_TOKEN, agent, configmap, env_of, key_ref
from tests.support.inputs.previews import errors, preview, the

ALL_OF_IT = [{"configMapRef": {"name": "settings"}}]


def settings(content=b"binary"):
    binary = {"DOCS_TOKEN": b64encode(content).decode()}
    return configmap("settings", {"REGION": "north"}) | {"binaryData": binary}


def one_key(**more):
    ref = key_ref("settings", "DOCS_TOKEN") | more
    return [{"name": "DOCS_TOKEN", "valueFrom": {"configMapKeyRef": ref}}]


def fingerprint(manifest, content):
    environment = preview(manifest, settings(content)).plan.environment
    return environment.fingerprint({FINGERPRINT_KEY: b"key"})


def test_a_variable_from_a_binary_key_is_refused_with_the_cause():
    result = preview(agent(env=one_key()), settings())

    assert errors(result) == ["ConfigMapNotFound"]
    assert '"DOCS_TOKEN" under binaryData' in result.findings[0].message


def test_a_binary_key_meets_no_need_of_the_folder():
    for spec in ({"envFrom": ALL_OF_IT}, {"env": one_key(optional=True)}):
        result = preview(agent(files={"mcp.json": NEEDS_TOKEN}, **spec), settings())
        assert errors(result) == ["ConfigMapNotFound"]


def test_env_from_rendered_key_by_key_leaves_binary_keys_out():
    result = preview(agent(envFrom=ALL_OF_IT), settings(), limits={"permissions": []})

    assert env_of(the("Deployment", result)).keys() & {"REGION", "DOCS_TOKEN"} == {"REGION"}


def test_a_binary_key_rolls_only_pods_that_mount_it():
    unread = agent(envFrom=ALL_OF_IT)
    mounted = agent(caBundle={"configMapKeyRef": key_ref("settings", "DOCS_TOKEN")})

    assert errors(preview(mounted, settings())) == []
    assert fingerprint(mounted, b"one") != fingerprint(mounted, b"two")
    assert fingerprint(unread, b"one") == fingerprint(unread, b"two")
