"""The cache is bounded in bytes, and an object that it has no room for is read when needed."""

import random

import pytest

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube import cache as cache_module
from agentfolder.controller.metrics import StatusCollector
from tests.support.cluster.memory_cluster import DESK, MemoryCluster, secret_key
from tests.support.inputs.manifests import agent, instructions


def kept_bytes(cluster):
    entries = filter(None, map(cluster.cache.entry, cluster.client.objects))
    return sum(len(entry.trimmed) + len(entry.values) for entry in entries)


def large_agent(name):
    return agent(name, env=[{"name": "DATA", "value": random.Random(name).randbytes(20_000).hex()}])


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr(cache_module, "_ALL_LARGE_BYTES", 100_000)
    cluster = MemoryCluster()
    for number in range(20):
        cluster.client.put(large_agent(f"large-{number}"))
    cluster.restart()
    return cluster


async def test_a_further_agent_takes_a_fraction_of_its_json():
    cluster = MemoryCluster()
    await cluster.reconcile()
    before = kept_bytes(cluster)
    cluster.client.put(agent("other"))

    await cluster.reconcile("other")

    assert kept_bytes(cluster) - before < 2000


async def test_large_agents_share_a_budget_that_costs_small_ones_nothing(crowded):
    await crowded.reconcile()
    await crowded.reconcile()

    assert crowded.client.reads == []
    assert kept_bytes(crowded) < 110_000


async def test_an_agent_without_room_is_served_and_counted(crowded):
    await crowded.reconcile("large-19")

    assert await crowded.reconcile("large-19") == []
    assert crowded.client.reads == ["get Agent"]
    reasons, _ = StatusCollector(crowded.cache).collect()
    assert {each.labels["reason"] for each in reasons.samples if each.value} == {"RollingOut"}


async def test_the_room_of_a_deleted_agent_is_used_again(crowded):
    crowded.delete(DESK._replace(name="large-0"))

    await crowded.reconcile("large-19")

    assert crowded.cache.get(DESK._replace(name="large-19"))


async def test_with_no_room_at_all_a_pass_changes_nothing(monkeypatch):
    cluster = await MemoryCluster().serve()
    monkeypatch.setattr(cache_module, "_ALL_LARGE_BYTES", 0)
    monkeypatch.setattr(cache_module, "_SMALL_BYTES", 0)
    cluster.restart()

    assert await cluster.reconcile() == []
    assert kept_bytes(cluster) == 0
    assert cluster.cache.keys(AGENT) == [DESK]


async def test_objects_without_room_are_pruned(monkeypatch):
    monkeypatch.setattr(cache_module, "_ALL_LARGE_BYTES", 0)
    monkeypatch.setattr(cache_module, "_SMALL_BYTES", 0)
    cluster = await MemoryCluster().serve()

    for number in range(5):
        cluster.edit_folder(instructions() + str(number))
        await cluster.serve()

    assert len(cluster.snapshots) == 3


async def test_generated_values_go_with_the_agent_although_its_secret_stays():
    cluster = await MemoryCluster().serve()
    assert cluster.cache.values(secret_key("desk-token"))

    cluster.delete(DESK)
    await cluster.reconcile()

    assert cluster.cache.values(secret_key("desk-token")) is None
