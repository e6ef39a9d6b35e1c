"""What sets the pods of each role apart: their command, ports, probes and end."""

from typing import NamedTuple

from agentfolder.api.base import GROUP
from agentfolder.api.guards import TestsSpec
from agentfolder.plan import names
from agentfolder.plan.server_values import checks_model, reads_callers, server_values
from agentfolder.plan.workload import PodRole, Program, Store, Workload
from agentfolder.typedefs import Json

VALUES_FILE = "values.json"
CALLERS_FILE = "callers.json"
MARKER_FILE = "ready"

_VALUES_FLAG = ("--values", f"{names.VALUES_PATH}/{VALUES_FILE}")
_ALIVE = {"httpGet": {"path": "/healthz", "port": "http"}}
_READY = {"httpGet": {"path": "/readyz", "port": "http"}}
_PRE_STOP_SECONDS = 5
# For pulling images and starting sidecars. The command keeps to `timeoutSeconds` by itself.
_TEST_START_SECONDS = 300


class RoleFields(NamedTuple):
    """The part of a pod that depends on its role."""

    container: Json
    pod: Json
    component: str = "agent"


def role_fields(workload: Workload) -> RoleFields:
    builders = {PodRole.SERVE: _serve, PodRole.TEST: _test, PodRole.PROGRAM: _program}
    return builders[workload.role](workload)


def _serve(workload: Workload) -> RoleFields:
    if workload.program is Program.ADAM:
        container = {
            "command": ["tini", "--", "adam-agent"],
            "ports": _ports(http=names.HTTP_PORT),
            **_probes(_ALIVE, _ALIVE),
        }
    else:
        container = {
            # Our image's entry point is the command line under an init, which reaps orphans.
            "args": _serve_arguments(workload),
            "ports": _ports(http=names.HTTP_PORT, metrics=names.METRICS_PORT),
            **_probes(_ALIVE, _READY),
        }
    grace = workload.agent.spec.pod.termination_grace_period_seconds
    if (delay := min(_PRE_STOP_SECONDS, grace // 2)) and workload.store is not Store.CLAIM:
        # Keep serving until every proxy has moved on to the new pod.
        container["lifecycle"] = {"preStop": {"sleep": {"seconds": delay}}}
    return RoleFields(container, {})


def _serve_arguments(workload: Workload) -> list[str]:
    arguments = ["serve"]
    if server_values(workload):
        arguments += _VALUES_FLAG
    if checks_model(workload):
        arguments += ["--ready-marker", f"{names.VALUES_PATH}/{MARKER_FILE}"]
    if reads_callers(workload):
        arguments += ["--callers", f"{names.CALLERS_PATH}/{CALLERS_FILE}"]
    return arguments


def _test(workload: Workload) -> RoleFields:
    tests = workload.agent.spec.tests or TestsSpec()
    pod = {
        "restartPolicy": "Never",
        # On the pod, since the deadline of a Job deletes its pod, and with that the log.
        "activeDeadlineSeconds": tests.timeout_seconds + _TEST_START_SECONDS,
        # Nothing sets this condition, so a Service that selects `pod.labels` sends it no calls.
        "readinessGates": [{"conditionType": f"{GROUP}/serves"}],
    }
    arguments = ["test", *_VALUES_FLAG, *([] if workload.cases else ["--check-only"])]
    return RoleFields({"args": arguments}, pod, "test")


def _program(workload: Workload) -> RoleFields:
    if not workload.port:
        return RoleFields({"ports": _ports(http=names.HTTP_PORT), **_probes(_ALIVE, _READY)}, {})
    # Not a gRPC probe: nothing promises that the program has the health service.
    connects = {"tcpSocket": {"port": "grpc"}}
    return RoleFields({"ports": _ports(grpc=workload.port), **_probes(connects, connects)}, {})


def _ports(**ports: int) -> list[Json]:
    return [
        {"name": name, "containerPort": port, "protocol": "TCP"} for name, port in ports.items()
    ]


def _probes(alive: Json, ready: Json) -> Json:
    return {
        "startupProbe": alive | {"periodSeconds": 1, "timeoutSeconds": 3, "failureThreshold": 180},
        "readinessProbe": ready | {"periodSeconds": 5, "timeoutSeconds": 3},
        "livenessProbe": alive | {"periodSeconds": 15, "timeoutSeconds": 3, "failureThreshold": 4},
    }
