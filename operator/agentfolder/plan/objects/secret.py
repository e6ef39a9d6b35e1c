"""The Secret of generated values: the bearer token, the fingerprint's key and ready markers."""

import base64
from collections.abc import Mapping, Sequence

from agentfolder.plan.names import READY_MARKERS
from agentfolder.plan.workload import Workload
from agentfolder.typedefs import Json


def secret(workload: Workload, generated: Mapping[str, bytes], markers: Sequence[str]) -> Json:
    values = {**generated, **dict.fromkeys(markers, b"true")}
    # The cache holds a Secret's annotations, but not its keys.
    listed = {"annotations": {READY_MARKERS: " ".join(markers)}} if markers else {}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": workload.secret_name, **listed},
        "type": "Opaque",
        "data": {key: base64.b64encode(value).decode() for key, value in values.items()},
    }
