"""The API server stores objects that Python's JSON parser refuses. They stop no other Agent."""

import json
from contextlib import contextmanager

import pytest

from tests.support.cli.command_line import run
from tests.support.cluster.control_plane import KINDS, eventually
from tests.support.inputs.manifests import agent, configmap, from_configmaps, instructions


def nested(depth):
    return b'{"f:a":' * depth + b"{}" + b"}" * depth


@contextmanager
def stored(ns, method, body, odd):
    """With the JSON `odd` in place of "ODD". Yields what reads the object back as text."""
    http, kind = ns.control_plane.http, KINDS[body["kind"]]
    path = kind.path(ns.name, body["metadata"]["name"])
    written = http.request(
        method,
        kind.path(ns.name) if method == "POST" else path,
        headers={"Content-Type": "application/json"},
        content=json.dumps(body).encode().replace(b'"ODD"', odd),
    )
    try:
        assert odd in written.raise_for_status().content
        yield lambda: http.get(path).text
    finally:
        http.delete(path)


def restart(operator):
    """What it has met in a watch, it then meets in a list."""
    assert operator.stop() == 0
    operator.start()


@pytest.mark.parametrize("depth", [800, 9000])
def test_a_deep_agent_is_refused_with_the_cause(ns, operator, depth):
    cause = "affinity.typo: field not declared"
    with stored(
        ns, "POST", agent("deep", pod={"affinity": {"typo": "ODD"}}), nested(depth)
    ) as read:
        eventually(lambda: cause in read(), operator.log)
        restart(operator)

        ns.apply(agent())

        ns.status("RollingOut")
        login = {"KUBECONFIG": str(ns.control_plane.kubeconfig)}
        assert cause in run("status", "deep", "-n", ns.name, env=login, status=1).output
        assert cause in run("status", "-A", env=login, status=1).output


@pytest.mark.parametrize("odd", [nested(2000), b'{"f:\xff":{}}'], ids=["deep", "not UTF-8"])
def test_odd_managed_fields_hide_no_folder(ns, operator, odd):
    folder = configmap("folder", {"instructions.md": instructions()})
    ns.apply(folder)
    entry = {"manager": "other", "operation": "Update", "apiVersion": "v1"}
    entry |= {"fieldsType": "FieldsV1", "fieldsV1": {"f:metadata": "ODD"}}
    folder["metadata"]["managedFields"] = [entry]

    with stored(ns, "PUT", folder, odd):
        ns.apply(agent(folder=from_configmaps("folder")))

        ns.status("RollingOut")
        restart(operator)
