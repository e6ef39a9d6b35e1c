"""The Secret of generated values: the bearer token, and the key of the fingerprint."""

import base64
from collections.abc import Mapping

from agentfolder.api.base import Json
from agentfolder.plan.workload import Workload


def secret(workload: Workload, generated: Mapping[str, bytes]) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": workload.secret_name},
        "type": "Opaque",
        "data": {key: base64.b64encode(value).decode() for key, value in generated.items()},
    }
