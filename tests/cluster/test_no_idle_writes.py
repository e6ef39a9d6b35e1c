"""An operator that finds everything in order writes nothing."""

from tests.support.cluster.control_plane import eventually
from tests.support.inputs.manifests import BROKEN, MODEL, agent, from_secret, key_ref, secret

PROFILES = {"default": {"limits": {"locked": []}}}
DATABASE = {"urlSecretRef": key_ref("all", "uri")}
# Values that the API server defaults, normalises or drops.
ELABORATE = {
    "model": MODEL | {"apiKeySecretRef": key_ref("all", "key"), "check": True},
    "database": DATABASE,
    "replicas": 2,
    "env": [
        from_secret("KEY", "all", "key", optional=False),
        {"name": "EMPTY", "value": ""},
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
    ],
    "envFrom": [{"secretRef": {"name": "all"}, "prefix": "ALL_"}],
    "resources": {"requests": {"cpu": "0.5", "memory": 1073741824}, "limits": {}},
    "expose": {"host": "desk.example.com", "ingress": {"annotations": {"a": "b"}}},
    "allowFrom": [{"podSelector": {}}],
    "allowTo": [{}, {"to": [], "ports": [{"port": "https"}]}],
    "pod": {
        "affinity": {},
        "tolerations": [{"operator": "Exists"}],
        "topologySpreadConstraints": [
            {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}
        ],
        "imagePullSecrets": [{"name": "pull"}],
        "securityContext": {"runAsUser": 1234, "supplementalGroups": []},
        "volumes": [{"name": "v", "secret": {"secretName": "all"}}],
        "volumeMounts": [{"name": "v", "mountPath": "/v", "readOnly": False}],
        "sidecars": [{"name": "s", "image": "s:1", "args": [], "ports": [{"containerPort": 9}]}],
    },
}


def test_a_second_pass_and_a_restart_write_nothing(ns, operator, control_plane):
    ns.apply(secret("all", key="k", uri="postgresql://db/runs"))
    ns.kubectl("create", "service", "clusterip", "taken", "--tcp=80")
    ns.apply(agent("ready", **ELABORATE), agent("broken"))
    ns.finish_rollout("ready")
    ns.finish_rollout("broken")
    others = {
        "RollingOut": agent("twin", database=DATABASE, allowFrom=[]),
        "FolderInvalid": agent("broken", files={"instructions.md": BROKEN}),
        "Suspended": agent("asleep", suspend=True, storage={"size": "1024Mi"}),
        "SecretNotFound": agent("waiting", env=[from_secret("KEY", "absent", "key")]),
        "NameConflict": agent("taken"),
    }
    for reason, manifest in others.items():
        ns.apply(manifest)
        ns.status(reason, manifest["metadata"]["name"])
    ns.status("Ready", "ready", lambda status: status["warnings"])
    operator.wait_until_idle()
    writes = control_plane.writes()
    assert writes

    operator.after_a_pass(lambda: ns.patch("Secret", "all", {"metadata": {"labels": {"a": "b"}}}))
    assert operator.stop() == 0
    operator.start()
    eventually(lambda: operator.passes() >= 1 + len(others))
    operator.wait_until_idle()

    assert control_plane.writes() == writes + 1  # The label.
