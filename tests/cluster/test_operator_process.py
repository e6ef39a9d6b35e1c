"""Starting, scoping, observing and stopping the operator's process."""

import json

from tests.support.cluster.control_plane import OPERATOR_NAMESPACE, eventually
from tests.support.cluster.namespace import Namespace
from tests.support.cluster.operator_process import Operator
from tests.support.inputs.manifests import BROKEN, agent, secret
from tests.support.inputs.monitoring import check_operators_scrape


def test_metrics_and_logs_tell_what_happened(unwatched, operator_kubeconfig, tmp_path):
    with Operator(tmp_path, operator_kubeconfig) as operator:
        unwatched.apply(agent("good"), agent("bad", files={"instructions.md": BROKEN}))
        unwatched.finish_rollout("good")
        unwatched.status("FolderInvalid", "bad")
        operator.wait_until_idle()

        assert operator.get("/healthz").text == "ok"
        assert operator.metric("agentfolder_agents", reason="Ready") == 1
        assert operator.metric("agentfolder_findings", code="UnknownTool", severity="error") == 1
        assert operator.metric("agentfolder_reconcile_duration_seconds_count") >= 3
        created = {"method": "PATCH", "resource": "deployments", "code": "201"}
        assert operator.metric("agentfolder_api_requests_total", **created) == 1
        check_operators_scrape(operator.get("/metrics").text)
        unwatched.delete("Agent", "bad")
        eventually(lambda: operator.metric("agentfolder_agents") == 1)

        assert operator.stop() == 0
        lines = [json.loads(line) for line in operator.log().splitlines()]
        assert {"agent": f"{unwatched.name}/bad", "reason": "FolderInvalid"}.items() <= next(
            line for line in lines if "ask_usr" in line["message"]
        ).items()
        assert {line["level"] for line in lines} <= {"debug", "info"}


def test_roles_alone_serve_the_watched_namespaces(control_plane, unwatched, tmp_path):
    with Namespace(control_plane, "one") as one, Namespace(control_plane, "two") as two:
        token = control_plane.install_chart("scoped", "watchNamespaces={one,two}")
        kubeconfig = control_plane.write_kubeconfig(tmp_path / "kubeconfig", token)
        flags = ("--namespace=one", "--namespace=two", "--leader-elect")
        with Operator(tmp_path, kubeconfig, *flags, own="scoped") as operator:
            for namespace in (unwatched, one, two):
                namespace.apply(agent())

            one.finish_rollout()
            two.finish_rollout()
            assert unwatched.get("Agent")["status"] == {"observedGeneration": -1}
            assert "forbidden" not in operator.log().lower()


def test_without_rights_it_says_so_and_exits(control_plane, unwatched, tmp_path):
    unwatched.kubectl("create", "serviceaccount", "agentfolder")
    token = control_plane.new_token(unwatched.name)
    operator = Operator(tmp_path, control_plane.write_kubeconfig(tmp_path / "kubeconfig", token))

    operator.launch()

    assert operator.process.wait(timeout=60) == 1
    assert 'cannot list resource "agents"' in operator.log()
    assert "Traceback" not in operator.log()


def test_a_rotated_token_is_picked_up(control_plane, unwatched, tmp_path):
    own = Namespace(control_plane, OPERATOR_NAMESPACE)
    own.apply(secret("anchor"))
    bound = ("--bound-object-kind=Secret", "--bound-object-name=anchor")
    token = own.kubectl("create", "token", "agentfolder", *bound).stdout.strip()
    kubeconfig = control_plane.write_kubeconfig(tmp_path / "kubeconfig", token)
    with Operator(tmp_path, kubeconfig):
        control_plane.write_kubeconfig(kubeconfig, control_plane.new_token())
        own.delete("Secret", "anchor")
        revoked = {"Authorization": f"Bearer {token}"}
        eventually(lambda: control_plane.http.get("/api", headers=revoked).status_code == 401)

        unwatched.apply(agent())

        unwatched.status("RollingOut")
