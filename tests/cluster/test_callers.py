"""The callers file on a real API server, under the chart's roles."""

import json

import jwt

from agentfolder.api.callers import token_digest
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.names import CALLERS_KEY
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.namespace import codes
from tests.support.inputs.manifests import agent, caller, secret


def callers_file(body):
    return json.loads(values_of(body)[CALLERS_KEY])


def wait_for_callers(ns, **tokens):
    """The file, once it holds just these callers. None stands for one without a token."""
    wanted = {name: token and token_digest(token.encode()) for name, token in tokens.items()}

    def holds(body):
        entries = callers_file(body)["callers"]
        return {each["name"]: each.get("tokenDigest") for each in entries} == wanted

    return callers_file(ns.wait("Secret", holds, "desk-token"))


def test_callers_follow_their_secret_and_roll_nothing(ns):
    ns.apply(secret("callers", alice="a-1", bob="b-1"), agent())
    ns.finish_rollout()
    template = ns.template()

    ns.apply(agent(a2a={"callers": [caller("alice"), caller("bob")]}))
    wait_for_callers(ns, alice="a-1", bob="b-1")
    ns.apply(secret("callers", alice="a-2"))
    wait_for_callers(ns, alice="a-2")

    ns.status("Ready", holds=lambda status: "CallerRevoked" in codes(status, "warning"))
    assert ns.template() == template


def test_a_hand_edit_of_the_file_is_undone(ns):
    ns.apply(secret("callers", alice="a-1"), agent(a2a={"callers": [caller("alice")]}))
    written = wait_for_callers(ns, alice="a-1")

    ns.patch("Secret", "desk-token", {"stringData": {CALLERS_KEY: '{"callers": []}'}})

    assert wait_for_callers(ns, alice="a-1") == written


def test_the_file_verifies_a_real_token_and_a_restart_writes_nothing(ns, operator, control_plane):
    ns.kubectl("create", "serviceaccount", "runner")
    account = {"namespace": ns.name, "name": "runner"}
    ns.apply(agent(a2a={"callers": [{"name": "ci", "serviceAccount": account}]}))
    cluster = wait_for_callers(ns, ci=None)["cluster"]
    audience = f"--audience=agentfolder.dev/{ns.name}/desk"
    token = ns.kubectl("create", "token", "runner", audience).stdout.strip()

    key = jwt.PyJWKSet(cluster["keys"])[jwt.get_unverified_header(token)["kid"]]
    claims = jwt.decode(token, key, audience=cluster["audience"], issuer=cluster["issuer"])
    assert claims["sub"] == f"system:serviceaccount:{ns.name}:runner"

    ns.status("RollingOut")
    operator.wait_until_idle()
    writes = control_plane.writes()
    assert operator.stop() == 0
    operator.start()
    # The second pass is for the keys.
    eventually(lambda: operator.passes() >= 2)
    operator.wait_until_idle()
    assert control_plane.writes() == writes
