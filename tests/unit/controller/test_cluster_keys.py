"""The cluster's keys reach the files that need them, and their absence stops no other caller."""

import asyncio

import pytest

from agentfolder.controller.kube import issuer
from agentfolder.controller.kube.client import ApiError
from tests.support.cluster.memory_cluster import DESK, MemoryCluster
from tests.support.inputs.manifests import caller, secret

KEYS = "/openid/v1/jwks"
ISSUER = "https://kubernetes.default.svc"
CI = {"name": "ci", "serviceAccount": {"namespace": "build", "name": "runner"}}
FORBIDDEN = ApiError(403, "forbidden")


def key_set(*ids):
    return {"keys": [{"kty": "RSA", "kid": each} for each in ids]}


@pytest.fixture
async def cluster():
    cluster = MemoryCluster()
    cluster.client.documents = {
        "/.well-known/openid-configuration": {"issuer": ISSUER, "jwks_uri": "https://elsewhere"},
        KEYS: key_set("a"),
    }
    cluster.client.put(secret("callers", alice="alice-1"))
    return await cluster.serve(a2a={"callers": [caller("alice"), CI]})


async def poll(cluster, answer):
    """Returns whether that asked for a pass, which it runs."""
    cluster.client.documents[KEYS] = answer
    cluster.enqueued.clear()
    await cluster.reconciler.issuer.poll()
    was_enqueued = DESK in cluster.enqueued
    await cluster.reconcile()
    return was_enqueued


async def test_no_pass_waits_for_them(cluster):
    assert list(cluster.callers()) == ["alice"]
    assert not cluster.warnings("ClusterKeysUnavailable")


async def test_a_change_of_keys_reaches_the_file_and_rolls_nothing(cluster):
    assert await poll(cluster, key_set("a"))
    assert await poll(cluster, key_set("a", "b"))

    assert cluster.client.writes == ["apply Secret"]
    assert cluster.callers()["ci"] == CI
    audience = {"issuer": ISSUER, "audience": "agentfolder.dev/team/desk"}
    assert cluster.callers_file()["cluster"] == audience | key_set("a", "b")
    assert not await poll(cluster, key_set("b", "a"))


async def test_they_are_read_only_while_an_agent_needs_them(cluster):
    await poll(cluster, key_set("a"))
    await cluster.serve(a2a={"callers": [caller("alice")]})

    await cluster.reconciler.issuer.poll()

    assert cluster.client.reads == []
    assert "cluster" not in cluster.callers_file()


@pytest.mark.parametrize("answer", [FORBIDDEN, TimeoutError(), {"keys": []}, {"keys": [1]}, []])
async def test_without_them_only_service_accounts_are_locked_out(cluster, answer):
    await poll(cluster, answer)

    assert (list(cluster.callers()), cluster.ready["status"]) == (["alice"], "True")
    assert len(cluster.warnings("ClusterKeysUnavailable")) == 1
    assert not await poll(cluster, answer)


@pytest.mark.parametrize("restarts", [False, True])
async def test_the_last_known_ones_are_kept(cluster, restarts):
    await poll(cluster, key_set("a"))
    if restarts:
        cluster.restart()
        assert await cluster.reconcile() == []

    await poll(cluster, FORBIDDEN)
    assert cluster.client.writes == []

    await cluster.serve(a2a={"callers": [CI]})
    assert list(cluster.callers()) == ["ci"]


async def test_polling_starts_with_the_first_subscriber_and_goes_on(cluster, monkeypatch):
    news = asyncio.Queue()
    poller = issuer.IssuerPoller(cluster.client, news.put_nowait)
    polling = asyncio.create_task(poller.run())
    await asyncio.sleep(0)
    monkeypatch.setattr(issuer, "POLL_SECONDS", 0.001)

    async with asyncio.timeout(30):
        poller.subscribe(DESK)
        await news.get()
        cluster.client.documents[KEYS] = key_set("b")
        await news.get()

    polling.cancel()
    assert poller.keys == key_set("b")["keys"]
