"""`allowTo` becomes a NetworkPolicy with DNS added, and its mistakes become findings."""

from ipaddress import ip_address, ip_network

import pytest

from tests.support.cluster.gated_cluster import CASE
from tests.support.inputs.egress import BAD_RULES, GATEWAY, GOOD_RULES, block
from tests.support.inputs.manifests import agent, key_ref
from tests.support.inputs.previews import preview


def policies(**spec):
    objects = preview(agent(**spec)).objects
    return {o["metadata"]["name"]: o["spec"] for o in objects if o["kind"] == "NetworkPolicy"}


def test_neither_field_turns_on_the_other_direction():
    def directions(**spec):
        return {name: each["policyTypes"] for name, each in policies(**spec).items()}

    assert directions() == {}
    assert directions(allowTo=[]) == {"desk.egress": ["Egress"]}
    assert directions(allowFrom=[]) == {"desk": ["Ingress"]}
    assert directions(allowTo=[], allowFrom=[]) == {"desk": ["Ingress"], "desk.egress": ["Egress"]}


def test_rules_are_passed_on_as_written_before_those_for_dns():
    dns = policies(allowTo=[])["desk.egress"]["egress"]

    assert policies(allowTo=GOOD_RULES)["desk.egress"]["egress"] == GOOD_RULES + dns


def test_an_empty_list_allows_dns_but_no_public_address():
    rules = policies(allowTo=[])["desk.egress"]["egress"]
    peers = [peer for rule in rules for peer in rule["to"]]
    ranges = [ip_network(peer["ipBlock"]["cidr"]) for peer in peers if "ipBlock" in peer]

    assert all(rule["to"] and rule["ports"] for rule in rules)
    ports = {(each["protocol"], each["port"]) for rule in rules for each in rule["ports"]}
    assert ports == {("UDP", 53), ("TCP", 53)}
    assert not any(each.is_global for each in ranges)
    for cache in ("169.254.20.10", "10.96.0.10", "172.20.0.10", "100.64.0.10", "fd00::a"):
        assert any(ip_address(cache) in each for each in ranges)


@pytest.mark.parametrize(
    "spec",
    [
        {"tests": {}, "files": CASE},
        {"runtime": {"type": "adam"}, "database": {"urlSecretRef": key_ref("db", "url")}},
    ],
)
def test_the_policy_comes_before_all_pods_and_selects_them(spec):
    result = preview(agent(allowTo=GATEWAY, **spec))
    objects = [*result.objects, *result.test_objects]
    (policy,) = (each for each in objects if each["kind"] == "NetworkPolicy")
    workloads = [each for each in objects if each["kind"] in ("Deployment", "Job")]

    assert len(workloads) == 1 + ("tests" in spec)
    for each in workloads:
        labels = each["spec"]["template"]["metadata"]["labels"]
        assert policy["spec"]["podSelector"]["matchLabels"].items() <= labels.items()
        assert objects.index(policy) < objects.index(each)


@pytest.mark.parametrize(
    ("rule", "field", "words"),
    [*BAD_RULES, (block("10.1.2.3/8"), ".to[0].ipBlock.cidr", "did you mean 10.0.0.0/8")],
)
def test_a_mistake_is_an_error_at_its_field(rule, field, words):
    result = preview(agent(allowTo=[*GATEWAY, rule], storage={}))

    (finding,) = result.findings
    assert (finding.code, finding.path) == ("EgressRuleInvalid", f"spec.allowTo[1]{field}")
    assert words in finding.message
    assert result.objects == ()


@pytest.mark.parametrize("field", ["to", "ports"])
def test_an_empty_list_in_a_rule_gets_a_warning(field):
    result = preview(agent(allowTo=[GATEWAY[0] | {field: []}], storage={}))

    (finding,) = result.findings
    assert (finding.code, finding.path) == ("EgressListEmpty", f"spec.allowTo[0].{field}")
    assert result.objects
