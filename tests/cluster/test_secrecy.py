"""No Secret's value shows anywhere but in a Secret."""

import base64
import hashlib
import json

from tests.support.cluster.control_plane import KINDS
from tests.support.inputs.manifests import (
    MODEL,
    NEEDS_TOKEN,
    agent,
    caller,
    from_secret,
    key_ref,
    secret,
)

PLANTED = "planted-7731-quince"


def test_a_planted_value_is_found_nowhere(ns, operator):
    values = {"key": PLANTED, "uri": f"mysql://user:{PLANTED}@db/runs", "MODEL": PLANTED}
    # Client-side apply also puts the values into an annotation, which the watch carries.
    ns.kubectl("apply", "-f", "-", stdin=json.dumps(secret("all", **values)))
    spec = {
        "files": {"mcp.json": NEEDS_TOKEN},
        "model": MODEL | {"apiKeySecretRef": key_ref("all", "key")},
        "env": [from_secret("DOCS_TOKEN", "all", "key")],
        "envFrom": [{"secretRef": {"name": "all"}}],
        "database": {"urlSecretRef": key_ref("all", "uri")},
        "a2a": {"callers": [caller("key", "all"), caller("absent", "all")]},
    }
    ns.apply(agent(**spec))
    seen = [ns.status("RequirementsNotMet")]
    ns.patch("Secret", "all", {"stringData": {"uri": f"postgresql://user:{PLANTED}@db/runs"}})
    seen.append(ns.finish_rollout())
    ns.apply(agent(**spec, pod={"affinity": {"wrong": {}}}))
    seen.append(ns.status("ApplyRejected"))

    generated = ns.get("Secret", "desk-token")
    for kind in KINDS.keys() - {"Secret", "HTTPRoute"}:
        seen += ns.list(kind)
    everything = json.dumps([seen, generated["metadata"]])
    everything += operator.log() + operator.get("/metrics").text
    assert "ApplyRejected" in operator.log()
    for value in (PLANTED.encode(), *map(base64.b64decode, generated["data"].values())):
        assert value.decode() not in everything
        assert base64.b64encode(value).decode() not in everything
        assert hashlib.sha256(value).hexdigest()[:16] not in everything
