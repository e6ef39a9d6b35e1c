"""No field of the spec gets an Agent around its profile."""

import pytest

from agentfolder.api.agent import OPERATOR_VARIABLES
from agentfolder.folder.permissions import Permission
from tests.support.inputs.manifests import (
    MODEL,
    agent,
    configmap,
    env_of,
    from_secret,
    key_ref,
    secret,
)
from tests.support.inputs.previews import errors, preview, the, warnings

STRICT = {"permissions": [], "images": ["ours/*"], "maxReplicas": 2}
DATABASE = {"urlSecretRef": key_ref("db", "uri")}


def nested(path, value):
    for key in reversed(path.split(".")):
        value = {key: value}
    return value


def sidecar(**fields):
    return {"pod": {"sidecars": [{"name": "s", "image": "ours/s", **fields}]}}


def mount(name, path):
    return {"pod": {"volumeMounts": [{"name": name, "mountPath": path}]}}


ESCAPES = [
    *((nested(permission, True), "PermissionNotAllowed") for permission in Permission),
    ({"replicas": 3, "database": DATABASE}, "TooManyReplicas"),
    ({"profile": "other"}, "ProfileUnknown"),
    ({"runtime": {"image": "theirs/server"}}, "ImageNotAllowed"),
    ({"runtime": {"type": "adam"}, "database": DATABASE}, "ImageNotAllowed"),
    (sidecar(image="theirs/s"), "ImageNotAllowed"),
    (sidecar(securityContext={"privileged": True}), "FieldLocked"),
    (sidecar(securityContext={"capabilities": {"add": ["NET_ADMIN"]}}), "FieldLocked"),
    (sidecar(securityContext={"runAsNonRoot": False}), "FieldLocked"),
    (sidecar(name="agent"), "Reserved"),
    ({"pod": {"serviceAccountName": "admin"}}, "FieldLocked"),
    ({"pod": {"securityContext": {}}}, "FieldLocked"),
    ({"pod": {"volumes": [{"name": "v", "emptyDir": {}}]}}, "FieldLocked"),
    (
        {"pod": {"annotations": {"container.apparmor.security.beta.kubernetes.io/agent": "x"}}},
        "FieldLocked",
    ),
    ({"expose": {"host": "a", "ingress": {"annotations": {"snippet": "x"}}}}, "FieldLocked"),
    ({"pod": {"labels": {"app.kubernetes.io/instance": "other"}}}, "Reserved"),
    ({"pod": {"annotations": {"agentfolder.dev/snapshot": "x"}}}, "Reserved"),
    (mount("agentfolder-folder", "/mnt"), "Reserved"),
    (mount("v", "/etc/adam/agent/skills"), "Reserved"),
    (mount("v", "//etc/./adam/"), "Reserved"),
    ({"env": [{"name": "PYTHONPATH", "value": "/etc/adam/agent"}]}, "VariableNotAllowed"),
    ({"env": [{"name": "PATH", "value": "/etc/adam/agent"}]}, "VariableNotAllowed"),
    ({"envFrom": [{"configMapRef": {"name": "c"}, "prefix": "LD_"}]}, "VariableNotAllowed"),
]


@pytest.mark.parametrize(("spec", "code"), ESCAPES, ids=str)
def test_it_is_refused(spec, code):
    result = preview(agent(**spec), configmap("c", {"PRELOAD": "x"}), limits=STRICT)
    assert errors(result) == [code]
    assert result.objects == ()


def test_what_is_allowed_passes():
    spec = sidecar(securityContext={"runAsUser": 1000, "allowPrivilegeEscalation": False})
    manifest = agent(**spec, allowShell=True, runtime={"image": "ours/server"})
    limits = STRICT | {"permissions": ["allowShell"], "namespaces": ["def*"]}
    assert errors(preview(manifest, limits=limits)) == []


def test_env_from_cannot_set_what_the_operator_decides():
    smuggled = configmap("c", dict.fromkeys(OPERATOR_VARIABLES, "true"))
    result = preview(agent(envFrom=[{"configMapRef": {"name": "c"}}]), smuggled)

    variables = env_of(the("Deployment", result))

    assert {variables[each.variable] for each in Permission} == {"false"}
    assert all(name.startswith("GIBSON_") for name in OPERATOR_VARIABLES.keys() - variables.keys())
    assert variables.keys() <= OPERATOR_VARIABLES.keys()
    assert "VariableShadowed" in warnings(result)


@pytest.mark.parametrize(
    ("lock", "default", "spec"),
    [
        ("model.baseURL", MODEL["baseURL"], {}),
        ("database", DATABASE, {"storage": {}}),
        ("runtime.image", "ours/server", {"runtime": {"type": "adam"}, "database": DATABASE}),
        ("allowFrom", [], {"allowFrom": [{"podSelector": {}}]}),
    ],
)
def test_a_locked_default_is_neither_replaced_nor_displaced(lock, default, spec):
    result = preview(agent(**spec), defaults=nested(lock, default), limits={"locked": [lock]})
    assert errors(result) == ["FieldLocked"]


def test_a_sidecars_resources_count_as_resources():
    manifest = agent(**sidecar(resources={"limits": {"cpu": 64}}))
    assert errors(preview(manifest, limits={"locked": ["resources"]})) == ["FieldLocked"]


def test_an_image_volume_counts_as_an_image():
    manifest = agent(pod={"volumes": [{"name": "v", "image": {"reference": "theirs/files"}}]})
    assert errors(preview(manifest, limits=STRICT | {"locked": []})) == ["ImageNotAllowed"]


def test_a_variable_is_checked_before_its_optional_secret_exists():
    manifest = agent(env=[from_secret("PYTHONPATH", "later", "k", optional=True)])
    assert errors(preview(manifest, secret("later"), limits=STRICT)) == ["VariableNotAllowed"]


def test_calling_a_folder_gibson_does_not_let_env_from_grant_permissions():
    switches = {permission.variable: "true" for permission in Permission}
    manifest = agent(
        folder={"files": {"go.mod": "module a/b\n"}, "format": "gibson"},
        runtime={"image": "ours/server"},
        envFrom=[{"configMapRef": {"name": "c"}}],
    )
    result = preview(manifest, configmap("c", switches | {"GIBSON_URL": "u"}), limits=STRICT)

    variables = env_of(the("Deployment", result))

    assert {variables[name] for name in switches} == {""}
    assert "VariableShadowed" in warnings(result)


def test_env_can_refer_to_what_env_from_brings_key_by_key():
    manifest = agent(
        env=[{"name": "URL", "value": "https://$(HOST)"}], envFrom=[{"configMapRef": {"name": "c"}}]
    )
    result = preview(manifest, configmap("c", {"HOST": "h"}), limits=STRICT)
    order = list(env_of(the("Deployment", result)))
    assert order.index("HOST") < order.index("URL")


def test_a_sidecar_stays_under_the_profiles_seccomp_profile():
    strict = {"seccompProfile": {"type": "Localhost", "localhostProfile": "strict.json"}}
    defaults = {"pod": {"securityContext": strict}}

    deployment = the("Deployment", preview(agent(**sidecar()), defaults=defaults))

    (container,) = deployment["spec"]["template"]["spec"]["initContainers"]
    assert "seccompProfile" not in container["securityContext"]
    looser = sidecar(securityContext={"seccompProfile": {"type": "RuntimeDefault"}})
    assert errors(preview(agent(**looser), defaults=defaults)) == ["FieldLocked"]


@pytest.mark.parametrize(
    ("lock", "default", "spec", "field"),
    [
        ("storage.size", "1Gi", {"database": DATABASE}, "spec.database"),
        ("runtime.image", "a", {"runtime": {"type": "adam"}}, "spec.runtime.type"),
        ("expose.ingress.className", "a", {"expose": {"gateway": {}}}, "spec.expose.gateway"),
    ],
)
def test_the_field_that_displaces_a_locked_default_is_named(lock, default, spec, field):
    result = preview(agent(**spec), defaults=nested(lock, default), limits={"locked": [lock]})
    assert [each.path for each in result.findings if each.code == "FieldLocked"] == [field]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/etc/ld.so.preload", ["MountNotAllowed"]),
        ("/mnt/../usr/lib/python3/sitecustomize.py", ["MountNotAllowed"]),
        ("/mnt/notes", []),
    ],
)
def test_a_profiles_volume_cannot_be_mounted_over_the_servers_code(path, expected):
    defaults = {"pod": {"volumes": [{"name": "v", "configMap": {"name": "c"}}]}}
    manifest, files = agent(**mount("v", path)), configmap("c", {})
    assert errors(preview(manifest, files, defaults=defaults, limits=STRICT)) == expected
    assert errors(preview(manifest, files, defaults=defaults)) == []
