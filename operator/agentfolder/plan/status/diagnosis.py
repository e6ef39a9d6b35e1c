"""The diagnosis of why the newest pods do not run, from the Deployment's and pods' state.

Messages leave out pod names and restart counts, so that a crash loop writes status once.
"""

from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from agentfolder.folder.findings import Finding, Severity, error
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import (
    CALLERS,
    COMPONENT_LABEL,
    CONTAINER,
    INSTANCE_LABEL,
    TEMPLATE_LABEL,
    annotation,
)
from agentfolder.plan.reasons import Problem, Reason, by_precedence, problems
from agentfolder.plan.revisions.rollout import has_ended, is_observed
from agentfolder.plan.server_values import fields_in, values_in
from agentfolder.typedefs import Json

REVISION = "deployment.kubernetes.io/revision"

_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
_EXIT_CODES = {
    78: (Reason.CONFIG_REJECTED, "the server refuses its configuration (exit 78)"),
    69: (Reason.DEPENDENCY_UNAVAILABLE, "its database or an MCP server is down (exit 69)"),
}
# To other programs, 77 may mean anything.
_BUILTIN_EXIT_CODES = _EXIT_CODES | {
    77: (Reason.MODEL_REJECTED, "the provider refuses the model's key or name (exit 77)"),
    69: (Reason.DEPENDENCY_UNAVAILABLE, "its database, model or an MCP server is down (exit 69)"),
}
_UNKNOWN_FLAG = 2


def diagnose(
    deployment: Json,
    replica_sets: Iterable[Json],
    pods: Iterable[Json],
    *,
    builtin: bool,
    has_callers: bool = False,
) -> list[Problem]:
    """The problems of a Deployment's newest pods; the one that decides the reason comes first.

    Findings in a termination message are trusted only from `builtin` pods. `has_callers` is of the
    spec, since a pod template is the same with callers and without.
    """
    if not is_observed(deployment):
        return []
    metadata, found = deployment["metadata"], []
    # The pod of a failed test stays, and its log is about another revision.
    labels = f"{INSTANCE_LABEL}={metadata['name']},{COMPONENT_LABEL}=agent"
    kubectl_options = f"-n {metadata['namespace']} -l {labels}"
    if (failure := condition_of(deployment, "ReplicaFailure")).get("status") == "True":
        # The API server's answer names the pod that it refused, anew at each attempt.
        answer = failure.get("message", "").partition(" is forbidden: ")
        found.append(_problem(Reason.PODS_REJECTED, f"pods are refused: {answer[2] or answer[0]}"))
    for pod in newest_pods(deployment, replica_sets, pods):
        found += pod_problems(pod, kubectl_options, builtin, _new_fields(pod, has_callers))
    found = by_precedence(found)
    if condition_of(deployment, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        cause = (
            found[0].finding.message if found else f"see kubectl describe pods {kubectl_options}"
        )
        late = _problem(Reason.PROGRESS_DEADLINE_EXCEEDED, f"the rollout did not finish: {cause}")
        found = by_precedence([*found, late])
    return found


def old_pods_serve(deployment: Json, replica_sets: Iterable[Json], pods: Iterable[Json]) -> bool:
    """Whether a pod of an earlier template is still ready.

    A Deployment stops counting a pod once it is deleted, though it serves for seconds more. A pod
    on a lost node is marked as not ready, so it holds nothing up.
    """
    old = {
        each["metadata"]["labels"].get(TEMPLATE_LABEL)
        for each in replica_sets
        if annotation(each, REVISION) != annotation(deployment, REVISION)
    }
    return any(
        pod["metadata"]["labels"].get(TEMPLATE_LABEL) in old
        and condition_of(pod, "Ready").get("status") == "True"
        for pod in pods
    )


def condition_of(holder: Json, kind: str) -> Json:
    conditions = holder.get("status", {}).get("conditions", ())
    return next((condition for condition in conditions if condition["type"] == kind), {})


def newest_pods(deployment: Json, replica_sets: Iterable[Json], pods: Iterable[Json]) -> list[Json]:
    newest = {
        each["metadata"]["labels"].get(TEMPLATE_LABEL)
        for each in replica_sets
        if annotation(each, REVISION) == annotation(deployment, REVISION)
    }
    return [
        pod
        for pod in sorted(pods, key=lambda pod: pod["metadata"]["name"])
        if pod["metadata"]["labels"].get(TEMPLATE_LABEL) in newest
        and not (pod["metadata"].get("deletionTimestamp") or has_ended(pod))
    ]


def _problem(reason: Reason, message: str) -> Problem:
    """A problem whose finding has the code that is named like the reason."""
    return Problem(reason, error(reason.value, "spec", None, message))


def pod_problems(
    pod: Json, kubectl_options: str, builtin: bool, new_fields: list[str]
) -> Iterator[Problem]:
    """Why one pod does not run. `kubectl_options` select the Agent's pods, for the messages."""
    scheduled = condition_of(pod, "PodScheduled")
    if scheduled.get("reason") == "Unschedulable":
        # What follows the scheduler's first sentence is about preemption, and it varies.
        why = scheduled.get("message", "").partition(" preemption:")[0]
        yield _problem(Reason.UNSCHEDULABLE, f"no node can take the pod: {why}")
    status = pod.get("status", {})
    for container in (
        *status.get("initContainerStatuses", ()),
        *status.get("containerStatuses", ()),
    ):
        if not container.get("started"):
            yield from _container_problems(container, kubectl_options, builtin, new_fields)


def _container_problems(
    container: Json, kubectl_options: str, builtin: bool, new_fields: list[str]
) -> list[Problem]:
    state, subject = container.get("state", {}), f'container "{container["name"]}"'
    waiting = state.get("waiting", {})
    if waiting.get("reason") in _PULL_FAILURES:
        message = f'the image "{container["image"]}" cannot be pulled; check its name and access'
        return [_problem(Reason.IMAGE_PULL_FAILED, message)]
    if waiting.get("reason") == "CreateContainerConfigError":
        why = waiting.get("message", "").partition(" (pod: ")[0]
        return [_problem(Reason.PODS_REJECTED, f"the kubelet cannot create {subject}: {why}")]
    if waiting.get("reason") == "CreateContainerError":
        # The container runtime's own words can quote a variable, and differ at each attempt.
        message = f"the node cannot create {subject}; see kubectl describe pods {kubectl_options}"
        return [_problem(Reason.PODS_REJECTED, message)]
    ended = state.get("terminated") or container.get("lastState", {}).get("terminated")
    if not ended:
        return []
    logs = f"see kubectl logs {kubectl_options} -c {container['name']}"
    is_agent = container["name"] == CONTAINER
    known = _BUILTIN_EXIT_CODES if builtin else _EXIT_CODES
    if is_agent and ended["exitCode"] == _UNKNOWN_FLAG and new_fields:
        return image_too_old(container["image"], new_fields)
    if is_agent and ended["exitCode"] in known:
        reason, meaning = known[ended["exitCode"]]
        reported = reported_findings(ended.get("message", "")) if builtin else []
        return problems(reason, reported) or [_problem(reason, f"{meaning}; {logs}")]
    if ended.get("reason") == "OOMKilled":
        return [_problem(Reason.CRASH_LOOP, f"{subject} ran out of memory; raise its limit")]
    return [_problem(Reason.CRASH_LOOP, f"{subject} exits with {ended['exitCode']}; {logs}")]


def _new_fields(pod: Json, has_callers: bool) -> list[str]:
    """The fields for which a pod was given a flag that an old image lacks."""
    callers = ["spec.a2a.callers"] if has_callers and annotation(pod, CALLERS) else []
    return [*callers, *fields_in(values_in(pod))]


def image_too_old(image: str, fields: list[str]) -> list[Problem]:
    message = (
        f'the image "{image}" is too old for {", ".join(fields)}; use a newer runtime.image, or'
        " do without"
    )
    finding = error(AgentCode.IMAGE_TOO_OLD, "spec.runtime.image", None, message)
    return [Problem(Reason.REQUIREMENTS_NOT_MET, finding)]


def reported_findings(termination_message: str) -> list[Finding]:
    """The errors that our server left. Any other text could be a log's tail, with secrets."""
    try:
        # The more containers a pod has, the shorter the kubelet cuts each one's message.
        report = from_json(termination_message, allow_partial=True)
        return [
            error(each["code"], each["path"], each.get("line"), each["message"])
            for each in report["findings"]
            if all(isinstance(each.get(key), str) for key in ("code", "path", "message"))
            and each["severity"] == Severity.ERROR
            and _is_line(each.get("line"))
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        return []


def _is_line(value: object) -> bool:
    return value is None or (type(value) is int and 0 < value < 2**31)
