"""Whatever happens to the operator's release, agents go on serving from the same pods."""

import pytest

from tests.support.e2e.node import (
    OPERATOR_NAMESPACE,
    agent,
    eventually,
    install_operator,
    instructions,
    operator_pods,
    replace_operator,
    shell,
)

# The wait for the other tests counts too.
pytestmark = pytest.mark.timeout(900)
GOOD = {"files": instructions("You are good.")}
BROKEN = {"files": instructions("You are broken.", "ask_usr")}


def test_upgrade_uninstall_and_a_namespace_scoped_install(alone, ns):
    ns.apply(agent("helper", GOOD))
    ns.wait("helper")
    pod = ns.pod("helper")

    with ns.client("helper").calling("Hello") as answers:
        ns.apply(agent("helper", GOOD, profile="team"))
        ns.wait("helper", "ProfileViolation")
        replace_operator("--set=replicas=2", "--set-json=profiles.team={}")
        ns.wait("helper")

        typo = '--set-json=profiles.team={"limits": {"maxReplica": 1}}'
        replace_operator(typo, "--skip-schema-validation")
        ns.wait("helper", "ProfileViolation")
        shell("helm", "rollback", "agentfolder", "-n", OPERATOR_NAMESPACE, "--wait")
        ns.wait("helper")

        shell("helm", "uninstall", "agentfolder", "-n", OPERATOR_NAMESPACE, "--wait")
        eventually(lambda: not operator_pods())
        ns.apply(agent("helper", BROKEN))

        install_operator(f"--set=watchNamespaces={{{ns.name}}}")
        assert "agentfolder" not in ns.kubectl("get", "clusterroles,clusterrolebindings")
        ns.wait("helper", "FolderInvalid")
        ns.apply(agent("helper", GOOD))
        ns.wait("helper")

    assert all("You are good." in answer for answer in answers)
    assert (ns.pod("helper"), ns.revision("helper")) == (pod, 1)
    # Before the namespace goes, and the release's Role with it.
    install_operator()
