"""The operator's Secret: the tokens, the fingerprint's key, the callers file and ready markers."""

import base64
from collections.abc import Mapping, Sequence

from agentfolder.plan.names import READY_MARKERS
from agentfolder.typedefs import Json


def secret(name: str, generated: Mapping[str, bytes], markers: Sequence[str]) -> Json:
    values = {**generated, **dict.fromkeys(markers, b"true")}
    # The cache holds a Secret's annotations, but not its keys.
    listed = {"annotations": {READY_MARKERS: " ".join(markers)}} if markers else {}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, **listed},
        "type": "Opaque",
        "data": {key: base64.b64encode(value).decode() for key, value in values.items()},
    }
