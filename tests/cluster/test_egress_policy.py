"""`allowTo` on a real API server, as an object: no network plugin here enforces it."""

from tests.support.cluster.namespace import codes
from tests.support.inputs.egress import BAD_RULES, GOOD_RULES
from tests.support.inputs.manifests import agent

NAME = "desk.egress"


def test_it_is_rules_dns_only_or_absent(ns):
    ns.apply(agent(allowTo=GOOD_RULES))
    spec = ns.wait("NetworkPolicy", name=NAME)["spec"]
    *own, dns = spec["egress"]
    assert (own, spec["policyTypes"]) == (GOOD_RULES, ["Egress"])
    template = ns.template()

    ns.apply(agent(allowTo=[]))
    ns.wait("NetworkPolicy", lambda body: body["spec"]["egress"] == [dns], NAME)

    ns.apply(agent())
    ns.wait_gone("NetworkPolicy", NAME)
    assert ns.template() == template


def test_the_api_server_refuses_each_rule_that_is_an_error_here(ns):
    def is_accepted(rule):
        policy = {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": {"name": "probe"},
            "spec": {"podSelector": {}, "egress": [rule]},
        }
        return ns.try_apply(policy, dryRun="All").is_success

    assert is_accepted(GOOD_RULES[0])
    assert [rule for rule, _, _ in BAD_RULES if is_accepted(rule)] == []


def test_a_mistyped_field_is_not_dropped_into_a_rule_that_allows_everything(ns):
    ns.create(agent(allowTo=[{"too": [{"podSelector": {}}]}]))  # Not strict, like Helm.

    assert "EgressRuleInvalid" in codes(ns.status("RequirementsNotMet"))
    assert ns.list("NetworkPolicy") == []
