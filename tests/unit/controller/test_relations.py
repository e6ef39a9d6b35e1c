"""Which Agents a change concerns."""

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.relations import Index, RunStores

ADA, BOB, CY = (Key(AGENT, "team", name) for name in ("ada", "bob", "cy"))


def test_the_index_follows_what_each_agent_points_at():
    index = Index()
    index.point(ADA, ["key", "files"])
    index.point(BOB, ["key"])
    assert index.agents("key") == {ADA, BOB}

    assert index.point(ADA, ["files", "ca"]) == {"key", "ca"}
    assert index.agents("key") == {BOB}

    index.point(ADA, [])
    assert index.agents("files") == index.agents("ca") == set()


def test_an_agent_is_woken_when_it_gets_company_and_when_it_is_alone_again():
    woken = []
    stores = RunStores(woken.append)
    assert not stores.is_shared(ADA, b"runs")

    assert stores.is_shared(BOB, b"runs")
    assert woken == [ADA]

    assert not stores.is_shared(BOB, None)
    assert woken == [ADA, ADA]
    assert not stores.is_shared(ADA, b"runs")


def test_agents_that_share_a_store_do_not_keep_waking_each_other():
    woken = []
    stores = RunStores(woken.append)
    for agent in (ADA, BOB, CY) * 3:
        stores.is_shared(agent, "runs")

    assert woken == [ADA]


def test_after_a_restart_a_warning_stands_until_every_agent_has_had_a_pass():
    woken = []
    stores = RunStores(woken.append)
    stores.expect([ADA, BOB])

    assert stores.is_shared(ADA, b"runs", was_shared=True)
    stores.seen(ADA)
    assert woken == []

    stores.seen(BOB)
    assert woken == [ADA]
    assert not stores.is_shared(ADA, b"runs", was_shared=True)
