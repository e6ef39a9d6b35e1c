"""A change of `mcp.servers` alone is planned from the cached check of the folder."""

import pytest

from agentfolder.plan.server_values import values_in
from tests.support.cluster.memory_cluster import MemoryCluster
from tests.support.inputs.manifests import configmap, instructions, mcp_json

OFF = {"servers": {"docs": {"disabled": True}}}
MOVED = {"servers": {"docs": {"url": "https://docs.example.com/mcp"}}}


@pytest.fixture
async def cluster():
    cluster = MemoryCluster()
    files = {"instructions.md": instructions(), "mcp.json": mcp_json(command="docs")}
    cluster.client.put(configmap("files", files))
    return await cluster.serve(mcp=OFF)


def sent_to_pods(cluster):
    return values_in(cluster.deployment["spec"]["template"])["mcp"]


async def test_the_pods_roll_with_the_same_snapshot_and_the_folder_is_not_read_again(cluster):
    snapshot = cluster.mounted_snapshot
    cluster.edit_spec(mcp=MOVED)
    await cluster.reconcile()
    assert (sent_to_pods(cluster), cluster.mounted_snapshot) == (MOVED, snapshot)
    assert "files" not in repr(cluster.client.reads)


async def test_a_server_that_is_turned_on_again_needs_its_permission_again(cluster):
    cluster.edit_spec()
    await cluster.reconcile()
    assert (cluster.ready["reason"], sent_to_pods(cluster)) == ("RequirementsNotMet", OFF)

    await cluster.serve(mcp=OFF)
    assert cluster.ready["status"] == "True"


async def test_a_change_that_is_held_up_is_reported(cluster):
    cluster.client.put(cluster.deployment | {"kind": "ReplicaSet", "status": {"readyReplicas": 1}})
    for mcp, count in ((OFF, 0), (MOVED, 1)):
        cluster.edit_spec(mcp=mcp, envFrom=[{"secretRef": {"name": "absent"}}])
        await cluster.reconcile()
        assert len(cluster.warnings("ChangeNotInEffect")) == count
