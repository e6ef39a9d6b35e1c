"""An Agent whose passes fail, throw or hang holds up no other, and recovers."""

import time

import pytest

from tests.support.cluster.control_plane import eventually
from tests.support.cluster.operator_process import ProxiedOperator
from tests.support.inputs.manifests import agent


@pytest.fixture
def operator(control_plane, operator_kubeconfig, tmp_path):
    token = control_plane.new_token()
    with ProxiedOperator(tmp_path, control_plane, token, "--workers=2") as running:
        running.wait_until_watching()
        yield running


def about_troubled(call):
    return "/troubled" in call.path


def test_a_call_that_hangs_holds_one_worker_only(ns, operator):
    hang = operator.proxy.inject(about_troubled)
    ns.apply(agent("troubled"))
    assert hang.triggered.wait(60)
    ns.apply(agent("troubled", suspend=True))

    ns.apply(agent())

    ns.finish_rollout()
    assert len([*filter(about_troubled, operator.proxy.calls)]) == 1
    operator.heal()
    ns.status("Suspended", "troubled")


def test_a_pass_that_throws_backs_off_and_holds_up_nobody(ns, operator):
    operator.may_log_exceptions = True
    times = []
    # An answer that claims success and is not the object: no code expects that.
    operator.proxy.inject(about_troubled, status=200, then=lambda: times.append(time.monotonic()))
    ns.apply(agent("troubled"))
    eventually(lambda: len(times) >= 6, "retries")

    ns.apply(agent())

    ns.finish_rollout()
    assert times[5] - times[0] > 1.5
    operator.heal()
    ns.apply(agent("troubled", suspend=True))
    ns.status("Suspended", "troubled")
    assert "KeyError" in operator.log()


def test_an_api_server_that_asks_for_a_pause_gets_it(ns, operator):
    times = []
    operator.proxy.inject(about_troubled, status=429, then=lambda: times.append(time.monotonic()))

    ns.apply(agent("troubled"))

    eventually(lambda: len(times) >= 2, "a retry")
    assert times[1] - times[0] >= 1
