"""Checks of an Agent's spec against its profile's limits and the operator's reserved names."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from posixpath import normpath

from agentfolder.api.permissions import granted_by
from agentfolder.api.profile import ProfileLimits
from agentfolder.folder.findings import Finding, error
from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.plan import names
from agentfolder.plan.agent import Agent, value_at
from agentfolder.plan.checks.locked_values import locked_value
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.server_values import reads_callers, server_values
from agentfolder.plan.workload import ADAM_IMAGE, RESTRICTED_CONTAINER, Workload

# With one of these, a file of the folder could run in place of the server and all its checks.
_LOADER_VARIABLES = ("PYTHON*", "LD_*", "PATH", "GCONV_PATH", "OPENSSL_*", "BASH_ENV")
# So could a volume over the server's libraries or their configuration. None is under these.
_MOUNTABLE_DIRECTORIES = ("/mnt", "/data", "/srv", "/run", "/var/run")
_OUR_MOUNTS = (names.FOLDER_PATH, names.CA_PATH, names.DATA_PATH, names.TMP_PATH)
_HARMLESS_IN_A_SIDECAR = ("runAsUser", "runAsGroup", "readOnlyRootFilesystem")
_DISPLACED_BY = {
    "database": "storage",
    "storage": "database",
    "expose.ingress": "expose.gateway",
    "expose.gateway": "expose.ingress",
    "runtime": "runtime.type",
}
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"


def violations(workload: Workload, variable_names: Iterable[str]) -> Iterator[Finding]:
    """A finding for each limit that the Agent breaks, and each reserved name that it uses.

    `variable_names` are all that the Agent's container gets, those of `envFrom` included.
    """
    agent = workload.agent
    if agent.namespace == agent.operator_settings.refused_namespace:
        message = "Agents may not run in the operator's own namespace; use another"
        yield error(AgentCode.NAMESPACE_NOT_ALLOWED, "metadata.namespace", None, message)
    subject = f'profile "{agent.own_spec.profile}"'
    if agent.profile is None:
        message = f"there is no {subject}; {_choice_of_profiles(agent)}"
        yield error(AgentCode.PROFILE_UNKNOWN, "spec.profile", None, message)
    elif has_foreign_profile(agent):
        namespaces = agent.profile.limits.namespaces or []
        message = (
            f'{subject} is not for the namespace "{agent.namespace}" (limits.namespaces allows:'
            f" {_shown_namespaces(namespaces)}); {_choice_of_profiles(agent)}"
        )
        yield error(AgentCode.NAMESPACE_NOT_ALLOWED, "spec.profile", None, message)
    else:
        yield from _reserved_names(workload)
        for code, path, what, fix in _limit_violations(agent, agent.profile.limits, variable_names):
            yield error(code, path, None, f"{subject} {what}; {fix}")


def has_usable_profile(agent: Agent) -> bool:
    """Whether the Agent's profile exists, and is for its namespace."""
    return (
        agent.profile is not None
        and _matches(agent.profile.limits.namespaces, agent.namespace)
        and agent.namespace != agent.operator_settings.refused_namespace
    )


def has_foreign_profile(agent: Agent) -> bool:
    """Whether its profile is for other namespaces, so that the status must not quote from it."""
    return bool(agent.profile and not _matches(agent.profile.limits.namespaces, agent.namespace))


def allows_image(agent: Agent, image: str) -> bool:
    return agent.profile is not None and _matches(agent.profile.limits.images, image)


def restricts_code(agent: Agent) -> bool:
    """Whether the profile restricts what code may run in the pod."""
    limits = agent.profile.limits if agent.profile else ProfileLimits()
    return (limits.permissions, limits.images, limits.hosts) != (None, None, None)


def listing(entries: Iterable[str] | None) -> str:
    """A limit's entries, for a message. An Agent's author cannot read the profile."""
    return ", ".join(entries or ()) or "none"


def _choice_of_profiles(agent: Agent) -> str:
    """The profiles for the Agent's namespace. The names of the rest would give away tenants."""
    profiles = agent.operator_settings.profiles.items()
    usable = sorted(
        name for name, it in profiles if _matches(it.limits.namespaces, agent.namespace)
    )
    if not usable:
        return "ask whoever runs the operator for a profile for this namespace"
    if agent.profile is None and (meant := Suggester().closest(agent.own_spec.profile, usable)):
        return f"{did_you_mean(meant)} Choose one of: {listing(usable)}"
    return f"choose one of: {listing(usable)}"


def _shown_namespaces(globs: list[str]) -> str:
    """The patterns of `limits.namespaces`. Whole names are other tenants', so only counted."""
    patterns = [glob for glob in globs if set(glob) & set("*?[")]
    named = len(globs) - len(patterns)
    others = f"{named} other namespace{'s' * (named > 1)}"
    return listing([*patterns, others] if named else patterns)


# A code, a path, what the profile does not allow, and the fix.
_Violation = tuple[AgentCode, str, str, str]


def _limit_violations(
    agent: Agent, limits: ProfileLimits, variable_names: Iterable[str]
) -> Iterator[_Violation]:
    if limits.max_replicas is not None and agent.own_spec.replicas > limits.max_replicas:
        fix = f"limits.maxReplicas allows: {limits.max_replicas}"
        yield AgentCode.TOO_MANY_REPLICAS, "spec.replicas", "does not allow so many replicas", fix
    for permission in sorted(granted_by(agent.own_spec)):
        if not _matches(limits.permissions, permission):
            what = f"does not allow {permission}"
            fix = f"turn it off; limits.permissions allows: {listing(limits.permissions)}"
            yield AgentCode.PERMISSION_NOT_ALLOWED, f"spec.{permission}", what, fix
    for path, image in _chosen_images(agent):
        if not _matches(limits.images, image):
            what = f'does not allow the image "{image}"'
            fix = f"limits.images allows: {listing(limits.images)}"
            yield AgentCode.IMAGE_NOT_ALLOWED, path, what, fix
    for path, lock in _locked_fields(agent, limits.locked):
        what = f"locks {lock}{locked_value(agent, lock)}"
        yield AgentCode.FIELD_LOCKED, f"spec.{path}", what, _fix_for_lock(path, lock)
    if restricts_code(agent):
        yield from _loader_variables(agent, variable_names)
        yield from _mounts_over_code(agent)


def _matches(globs: Iterable[str] | None, value: str) -> bool:
    """Whether a value matches one of the globs. Without a list, every value does."""
    return globs is None or any(fnmatchcase(value, glob) for glob in globs)


def _chosen_images(agent: Agent) -> Iterator[tuple[str, str]]:
    """The images that the Agent asks for. Those of the profile and the operator are trusted."""
    own = agent.own_spec
    if own.runtime.image:
        yield "spec.runtime.image", own.runtime.image
    elif own.runtime.type == "adam" and not agent.spec.runtime.image:
        yield "spec.runtime.type", ADAM_IMAGE
    for index, sidecar in enumerate(own.pod.sidecars):
        yield f"spec.pod.sidecars[{index}].image", sidecar.image
    for index, volume in enumerate(own.pod.volumes):
        if volume.image:
            yield f"spec.pod.volumes[{index}].image", volume.image.reference


def _locked_fields(agent: Agent, locked: list[str]) -> Iterator[tuple[str, str]]:
    """Each field that breaks a lock, with that lock."""
    own, merged = agent.own_spec.as_json(), agent.spec.as_json()
    defaults = agent.profile.defaults.as_json() if agent.profile else {}
    for lock in locked:
        if value_at(own, lock) is not None:
            yield lock, lock
        elif value_at(defaults, lock) is not None and value_at(merged, lock) is None:
            yield next(by for field, by in _DISPLACED_BY.items() if lock.startswith(field)), lock
    if (lock := "pod.securityContext") in locked:
        yield from ((path, lock) for path in _loosened_security(agent))
    for index, sidecar in enumerate(agent.own_spec.pod.sidecars):
        if sidecar.resources and "resources" in locked:
            yield f"pod.sidecars[{index}].resources", "resources"


def _fix_for_lock(path: str, lock: str) -> str:
    if lock != "pod.securityContext" or path == lock:
        return "remove this field"
    if path == "pod.annotations":
        return f"remove the annotations under {_APPARMOR}"
    return f"remove this field; a sidecar may set: {listing(_HARMLESS_IN_A_SIDECAR)}"


def _loosened_security(agent: Agent) -> Iterator[str]:
    pod, in_force = (
        agent.own_spec.pod,
        RESTRICTED_CONTAINER | (agent.spec.pod.security_context or {}),
    )
    for index, sidecar in enumerate(pod.sidecars):
        for key, value in sidecar.security_context.items():
            if key not in _HARMLESS_IN_A_SIDECAR and value != in_force.get(key):
                yield f"pod.sidecars[{index}].securityContext.{key}"
    if any(key.startswith(_APPARMOR) for key in pod.annotations):
        yield "pod.annotations"


def _loader_variables(agent: Agent, variable_names: Iterable[str]) -> Iterator[_Violation]:
    own = {variable.name for variable in agent.own_spec.env}
    from_profile = {variable.name for variable in agent.spec.env} - own
    for name in variable_names:
        if name not in from_profile and _matches(_LOADER_VARIABLES, name):
            path = "spec.env" if name in own else "spec.envFrom"
            what = f"limits what may run, and {name} could load other code"
            fix = f"remove it; it refuses: {listing(_LOADER_VARIABLES)}"
            yield AgentCode.VARIABLE_NOT_ALLOWED, path, what, fix


def _mounts_over_code(agent: Agent) -> Iterator[_Violation]:
    for index, mount in enumerate(agent.own_spec.pod.volume_mounts):
        path = _normalized(mount.mount_path)
        if not (
            any(map(path.is_relative_to, _MOUNTABLE_DIRECTORIES))
            or overlaps(str(path), _OUR_MOUNTS)
        ):
            what = f'limits what may run, and a volume at "{path}" could replace code'
            fix = f"mount it under one of: {', '.join(_MOUNTABLE_DIRECTORIES)}"
            yield AgentCode.MOUNT_NOT_ALLOWED, f"spec.pod.volumeMounts[{index}]", what, fix


def _reserved_names(workload: Workload) -> Iterator[Finding]:
    agent = workload.agent
    ours = list(_OUR_MOUNTS)
    if server_values(workload):
        ours.append(names.VALUES_PATH)
    if reads_callers(workload):
        ours.append(names.CALLERS_PATH)
    pod, prefix = agent.spec.pod, names.VOLUME_PREFIX
    our_labels = {*names.labels_for(agent.name), names.TEMPLATE_LABEL}
    taken = {
        "labels": [key for key in pod.labels if key in our_labels],
        "annotations": [key for key in pod.annotations if key.startswith(names.ANNOTATION_PREFIX)],
        "volumes": [volume.name for volume in pod.volumes if volume.name.startswith(prefix)],
        "volumeMounts": [
            *(mount.name for mount in pod.volume_mounts if mount.name.startswith(prefix)),
            *(mount.mount_path for mount in pod.volume_mounts if overlaps(mount.mount_path, ours)),
        ],
        "sidecars": [each.name for each in pod.sidecars if each.name == names.CONTAINER],
    }
    reserved = {
        "labels": sorted(our_labels),
        "annotations": [f"{names.ANNOTATION_PREFIX}*"],
        "volumes": [f"{prefix}*"],
        "volumeMounts": [f"{prefix}*", f"any path at, above or below {', '.join(ours)}"],
        "sidecars": [names.CONTAINER],
    }
    for field, values in taken.items():
        for value in values:
            message = (
                f'"{value}" is reserved for the operator; choose another; it reserves:'
                f" {', '.join(reserved[field])}"
            )
            yield error(AgentCode.RESERVED, f"spec.pod.{field}", None, message)


def _normalized(mount_path: str) -> PurePosixPath:
    return PurePosixPath(normpath("/" + mount_path.lstrip("/")))


def overlaps(mount_path: str, others: Iterable[str]) -> bool:
    """Whether a mount is at, above or below one of the other paths."""
    path = _normalized(mount_path)
    return any(
        path.is_relative_to(other) or PurePosixPath(other).is_relative_to(path) for other in others
    )
