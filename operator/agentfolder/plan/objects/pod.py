"""The pod template. A change of what this renders restarts every agent at the next upgrade."""

import json
from typing import Any

from agentfolder.api.core import Sidecar
from agentfolder.plan import names
from agentfolder.plan.environment import CA_FILE, Environment
from agentfolder.plan.revisions.snapshot import Snapshot
from agentfolder.plan.server_values import checks_model, reads_callers, server_values
from agentfolder.plan.workload import RESTRICTED_CONTAINER, Program, Store, Workload
from agentfolder.typedefs import Json

_VALUES_FILE = "values.json"
_CALLERS_FILE = "callers.json"
_MARKER_FILE = "ready"
# Our image runs under any uid. The others may name their user, which runAsNonRoot cannot verify.
_IMAGE_USERS = {Program.ADAM: 10001, Program.GIBSON: 65532}
_OUR_GROUP = 10001
_PRE_STOP_SECONDS = 5
_DEFAULT_RESOURCES = {"requests": {"cpu": "50m", "memory": "192Mi"}, "limits": {"memory": "512Mi"}}
_PASSED_THROUGH_FIELDS = (
    "nodeSelector",
    "tolerations",
    "affinity",
    "topologySpreadConstraints",
    "priorityClassName",
    "runtimeClassName",
    "serviceAccountName",
    "imagePullSecrets",
)


def pod_template(
    workload: Workload, snapshot: Snapshot, environment: Environment, fingerprint: str
) -> Json:
    values = server_values(workload)
    annotations = {names.SNAPSHOT: snapshot.id}
    if fingerprint:
        annotations[names.FINGERPRINT] = fingerprint
    if values:
        # In the template, so that an old pod keeps its own document during a rollout.
        annotations[names.VALUES] = json.dumps(values, sort_keys=True)
    if reads_callers(workload):
        annotations[names.CALLERS] = workload.secret_name
    if checks_model(workload):
        unmarked = _template(workload, snapshot, environment, annotations)
        annotations[names.READY_MARKER] = names.READY_MARKER_PREFIX + names.short_hash(unmarked)
    return _template(workload, snapshot, environment, annotations)


def _template(
    workload: Workload, snapshot: Snapshot, environment: Environment, annotations: dict[str, str]
) -> Json:
    pod = workload.agent.spec.pod
    given = pod.as_json()
    mounted = _our_volumes(workload, snapshot)
    if names.VALUES in annotations:
        mounted.append(_values_volume(workload, annotations.get(names.READY_MARKER)))
    if names.CALLERS in annotations:
        mounted.append(_callers_volume(workload))
    spec = {
        "automountServiceAccountToken": False,
        # A Service called "model" or "agent" would otherwise set MODEL_PORT and the like.
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": pod.termination_grace_period_seconds,
        "securityContext": _security_context(workload),
        "initContainers": [_sidecar(workload, sidecar) for sidecar in pod.sidecars],
        "containers": [_container(workload, environment, [mount for _, mount in mounted])],
        "volumes": [*(volume for volume, _ in mounted), *given.get("volumes", ())],
        **{field: given[field] for field in _PASSED_THROUGH_FIELDS if field in given},
    }
    return {
        "metadata": {
            "labels": pod.labels | names.labels_for(workload.agent.name),
            "annotations": pod.annotations | annotations,
        },
        "spec": _without_empty_lists(spec),
    }


def _container(workload: Workload, environment: Environment, mounts: list[Json]) -> Json:
    spec = workload.agent.spec
    container = {
        "name": names.CONTAINER,
        "image": workload.image,
        **_command(workload),
        **environment.container_fields(),
        "ports": _ports(workload),
        "resources": _DEFAULT_RESOURCES if spec.resources is None else spec.resources.as_json(),
        "securityContext": _container_security(workload),
        "volumeMounts": [*mounts, *(mount.as_json() for mount in spec.pod.volume_mounts)],
        **_probes(workload),
    }
    delay = min(_PRE_STOP_SECONDS, spec.pod.termination_grace_period_seconds // 2)
    if delay and workload.store is not Store.CLAIM:
        # Keep serving until every proxy has moved on to the new pod.
        container["lifecycle"] = {"preStop": {"sleep": {"seconds": delay}}}
    return container


def _command(workload: Workload) -> Json:
    if workload.program is Program.GIBSON:
        return {}
    if workload.program is Program.ADAM:
        return {"command": ["tini", "--", "adam-agent"]}
    # Our image's entry point is the command line under an init, which reaps orphaned children.
    arguments = ["serve"]
    if server_values(workload):
        arguments += ["--values", f"{names.VALUES_PATH}/{_VALUES_FILE}"]
    if checks_model(workload):
        arguments += ["--ready-marker", f"{names.VALUES_PATH}/{_MARKER_FILE}"]
    if reads_callers(workload):
        arguments += ["--callers", f"{names.CALLERS_PATH}/{_CALLERS_FILE}"]
    return {"args": arguments}


def _ports(workload: Workload) -> list[Json]:
    ports = {"http": names.HTTP_PORT}
    if workload.program is Program.BUILTIN:
        ports["metrics"] = names.METRICS_PORT
    elif workload.program is Program.GIBSON and workload.port:
        ports = {"grpc": workload.port}
    return [
        {"name": name, "containerPort": port, "protocol": "TCP"} for name, port in ports.items()
    ]


def _probes(workload: Workload) -> Json:
    alive: Json = {"httpGet": {"path": "/healthz", "port": "http"}}
    ready: Json = {"httpGet": {"path": "/readyz", "port": "http"}}
    if workload.program is Program.ADAM:
        ready = alive
    elif workload.program is Program.GIBSON and workload.port:
        # Not a gRPC probe: nothing promises that the program has the health service.
        alive = ready = {"tcpSocket": {"port": "grpc"}}
    return {
        "startupProbe": alive | {"periodSeconds": 1, "timeoutSeconds": 3, "failureThreshold": 180},
        "readinessProbe": ready | {"periodSeconds": 5, "timeoutSeconds": 3},
        "livenessProbe": alive | {"periodSeconds": 15, "timeoutSeconds": 3, "failureThreshold": 4},
    }


def _security_context(workload: Workload) -> Json:
    given = workload.agent.spec.pod.security_context
    context: Json = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    if given == {}:
        return context
    if user := _IMAGE_USERS.get(workload.program):
        context |= {"runAsUser": user, "runAsGroup": user}
    if workload.store is Store.CLAIM:
        # A new volume belongs to root. Once it is ours, leave the modes of its files alone.
        context |= {"fsGroup": user or _OUR_GROUP, "fsGroupChangePolicy": "OnRootMismatch"}
    return context | (given or {})


def _container_security(workload: Workload) -> Json:
    """The container's security context, less what the spec sets on the pod, which it would beat."""
    on_the_pod = workload.agent.spec.pod.security_context or {}
    return {key: value for key, value in RESTRICTED_CONTAINER.items() if key not in on_the_pod}


def _sidecar(workload: Workload, sidecar: Sidecar) -> Json:
    return sidecar.as_json() | {
        "restartPolicy": "Always",
        "securityContext": _container_security(workload) | sidecar.security_context,
    }


def _our_volumes(workload: Workload, snapshot: Snapshot) -> list[tuple[Json, Json]]:
    """Each volume, with its mount in the agent's container."""
    folder = {"projected": {"defaultMode": 0o444, "sources": list(snapshot.sources)}}
    data: Json = {"emptyDir": {}}
    if workload.store is Store.CLAIM:
        data = {"persistentVolumeClaim": {"claimName": workload.agent.name}}
    volumes = [
        _volume("folder", folder, names.FOLDER_PATH, readOnly=True),
        _volume("data", data, names.DATA_PATH),
        _volume("tmp", {"emptyDir": {}}, names.TMP_PATH),
    ]
    if bundle := workload.agent.spec.ca_bundle:
        ref = bundle.config_map_key_ref
        source = {"configMap": {"name": ref.name, "items": [{"key": ref.key, "path": CA_FILE}]}}
        volumes.append(_volume("ca", source, names.CA_PATH, readOnly=True))
    return volumes


def _values_volume(workload: Workload, marker: str | None) -> tuple[Json, Json]:
    document = {"fieldPath": f"metadata.annotations['{names.VALUES}']"}
    sources: list[Json] = [
        {"downwardAPI": {"items": [{"path": _VALUES_FILE, "fieldRef": document}]}}
    ]
    if marker:
        items = [{"key": marker, "path": _MARKER_FILE}]
        sources.append({"secret": {"name": workload.secret_name, "items": items, "optional": True}})
    source = {"projected": {"defaultMode": 0o444, "sources": sources}}
    return _volume("values", source, names.VALUES_PATH, readOnly=True)


def _callers_volume(workload: Workload) -> tuple[Json, Json]:
    """Just that key of the Secret, and as a directory: a kubelet never updates a subPath."""
    items = [{"key": names.CALLERS_KEY, "path": _CALLERS_FILE}]
    source = {"secret": {"secretName": workload.secret_name, "items": items, "defaultMode": 0o444}}
    return _volume("callers", source, names.CALLERS_PATH, readOnly=True)


def _volume(role: str, source: Json, path: str, **mount: bool) -> tuple[Json, Json]:
    name = names.VOLUME_PREFIX + role
    return {"name": name, **source}, {"name": name, "mountPath": path, **mount}


def _without_empty_lists(value: Any) -> Any:
    """A copy without empty lists: the API server records no owner for them, which is like drift."""
    if isinstance(value, dict):
        return {key: _without_empty_lists(item) for key, item in value.items() if item != []}
    if isinstance(value, list):
        return [_without_empty_lists(item) for item in value]
    return value
