"""The names, labels and paths that belong to the operator."""

import hashlib
import json
from datetime import datetime

from agentfolder.api.base import API_VERSION, GROUP, KIND
from agentfolder.typedefs import Json

INSTANCE_LABEL = "app.kubernetes.io/instance"
COMPONENT_LABEL = "app.kubernetes.io/component"
TEMPLATE_LABEL = "pod-template-hash"
MANAGED_BY = {"app.kubernetes.io/managed-by": "agentfolder"}
COMPONENTS = ("agent", "test")
"""Test pods have their own, so that no Service, Deployment or disruption budget selects them."""

ANNOTATION_PREFIX = f"{GROUP}/"
APPLIED = f"{GROUP}/applied"
"""On every object: a hash of what was last applied."""
SNAPSHOT = f"{GROUP}/snapshot"
"""On a snapshot's ConfigMaps, and on the pods that mount it."""
FINGERPRINT = f"{GROUP}/fingerprint"
"""On pods: changes with the values that they read from Secrets and ConfigMaps."""
VALUES = f"{GROUP}/values"
"""On pods: the document that the server reads with --values."""
CALLERS = f"{GROUP}/callers"
"""On pods that are given --callers: the operator's Secret from which they mount that file."""
READY_MARKER = f"{GROUP}/ready-marker"
"""On pods that check their model: the key in the operator's Secret that marks their template."""
READY_MARKERS = f"{GROUP}/ready-markers"
"""On the operator's Secret: the markers that it holds, separated by spaces."""
LAST_GOOD = f"{GROUP}/last-good"
"""On the Deployment: the snapshot last fully rolled out. A restore loses status, but not this."""
SERVED_BEFORE = f"{GROUP}/served-before"
"""On the Deployment: the revision that served before its own, if its model or image differs."""
REVISION_NUMBER = f"{GROUP}/revision"
"""On test Jobs, and on the Deployment from its second revision on."""
HISTORY = f"{GROUP}/history"
"""On the operator's Secret: a backup of `status.history`."""
RETEST = f"{GROUP}/retest"
"""On the Agent, set by a person: a new value runs the tests again."""
MAX_REPLICAS = f"{GROUP}/max-replicas"
"""On the Deployment: how far it may be scaled while nothing can be rendered."""
KEEP_CLAIM = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}
"""On the claim: Argo CD can take an ownerless object with the instance label for one of its own."""

CONTAINER = "agent"
VOLUME_PREFIX = "agentfolder-"
READY_MARKER_PREFIX = "agentfolder.ready."
ADMIN_TOKEN_KEY = "adminToken"
CALLERS_KEY = "agentfolder.callers"
HTTP_PORT = 8080
METRICS_PORT = 9090
FOLDER_PATH = "/etc/adam/agent"
CA_PATH = "/etc/agentfolder/ca"
VALUES_PATH = "/etc/agentfolder/values"
CALLERS_PATH = "/etc/agentfolder/callers"
DATA_PATH = "/var/lib/agentfolder"
TMP_PATH = "/tmp"


def labels_for(agent_name: str, component: str = "agent") -> dict[str, str]:
    return MANAGED_BY | {COMPONENT_LABEL: component, INSTANCE_LABEL: agent_name}


def name_for_tests(agent_name: str) -> str:
    """The name of the test pods' NetworkPolicy. No Agent's name holds a dot."""
    return f"{agent_name}.test"


def name_for_egress(agent_name: str) -> str:
    """The name of the NetworkPolicy of `allowTo`."""
    return f"{agent_name}.egress"


def selector_of(labels: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))


def agent_of(metadata: Json) -> str | None:
    """The name of the Agent that an object belongs to.

    Labels decide, so that a restored object or a surviving claim is taken back. The owner
    reference covers an object whose labels were edited away.
    """
    labels: dict[str, str] = metadata.get("labels") or {}
    is_ours = MANAGED_BY.items() <= labels.items() and labels.get(COMPONENT_LABEL) in COMPONENTS
    if is_ours and INSTANCE_LABEL in labels:
        return labels[INSTANCE_LABEL]
    for owner in metadata.get("ownerReferences") or ():
        if (owner["apiVersion"], owner["kind"]) == (API_VERSION, KIND) and owner.get("controller"):
            return str(owner["name"])
    return None


def annotation(metadata_holder: Json | None, key: str) -> str:
    """An annotation of an object or a pod template; empty when it or its holder is absent."""
    metadata = (metadata_holder or {}).get("metadata", {})
    return str((metadata.get("annotations") or {}).get(key, ""))


def number_in(metadata_holder: Json, key: str) -> int:
    """An annotation as a number; 0 if it is none, as after a hand edit."""
    text = annotation(metadata_holder, key)
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def timestamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
