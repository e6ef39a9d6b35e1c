"""`helm upgrade` with a bad profile leaves the operator and all other Agents as they were."""

import json
from contextlib import contextmanager

from tests.support.cluster.control_plane import KINDS, eventually
from tests.support.cluster.namespace import Namespace, codes
from tests.support.cluster.operator_process import ReleasedOperator
from tests.support.inputs.chart import CHART
from tests.support.inputs.manifests import agent

DEFAULTS = {"allowFrom": [{"podSelector": {}}], "expose": {"host": "desk.example.com"}}
GOOD = {"default": {"limits": {"maxReplicas": 3}}, "team": {"defaults": DEFAULTS}}
BAD = GOOD | {"team": {"defaults": DEFAULTS | {"model": {"settings": {"temprature": 1}}}}}


def versions(namespace):
    """The resource version of each object, which every write raises."""
    return {
        (kind, body["metadata"]["name"]): body["metadata"]["resourceVersion"]
        for kind in KINDS.keys() - {"Event", "Lease", "HTTPRoute"}
        for body in namespace.list(kind)
    }


def written(namespace, before):
    return {key for key, _ in versions(namespace).items() ^ before.items()}


def test_it_is_refused_or_stalls_only_its_own_agents(control_plane, unwatched, tmp_path):
    release = Namespace(control_plane, "release")
    control_plane.create_namespace(release.name)

    def upgrade(profiles, *flags, check=True):
        values = {"profiles": profiles, "watchNamespaces": [unwatched.name]}
        command = ["upgrade", "--install", "agentfolder", CHART, "-n", release.name, "-f", "-"]
        flags = ("--set=crds.install=false", *flags)
        return control_plane.helm(*command, *flags, stdin=json.dumps(values), check=check)

    @contextmanager
    def operator_pod():
        with ReleasedOperator(tmp_path, release) as operator:
            yield operator
            eventually(lambda: operator.passes() >= 2)
            operator.wait_until_idle()
            assert operator.stop() == 0

    upgrade(GOOD)
    unwatched.apply(agent("other"), agent("desk", profile="team"))
    with operator_pod():
        unwatched.finish_rollout("other")
        unwatched.finish_rollout("desk")
        before_the_upgrade = versions(release)

        refused = upgrade(BAD, check=False)

        assert (refused.returncode, "temprature" in refused.stderr) == (1, True)
        assert written(release, before_the_upgrade) == set()
    before = versions(unwatched)
    assert {("NetworkPolicy", "desk"), ("Ingress", "desk")} <= before.keys()

    upgrade(BAD, "--skip-schema-validation")
    with operator_pod() as operator:
        status = unwatched.status("ProfileViolation")
        assert codes(status) == ["ProfileInvalid"]
        key = "profiles.team.defaults.model.settings.temprature"
        assert key in status["findings"][0]["message"]
        assert f"its Agents are stalled: {key}" in operator.log()
        assert operator.metric("agentfolder_invalid_profiles") == 1
    assert written(unwatched, before) == {("Agent", "desk")}

    control_plane.helm("rollback", "agentfolder", "-n", release.name)
    with operator_pod() as operator:
        unwatched.status("Ready")
        assert operator.metric("agentfolder_invalid_profiles") == 0
    assert written(unwatched, before) == {("Agent", "desk")}
