"""A pass writes what differs and the status once, and never lets a bad folder reach the pods."""

import pytest

from agentfolder.controller.kinds import EVENT
from agentfolder.controller.kube.client import ApiError, ConflictError
from agentfolder.plan.names import LAST_GOOD
from tests.support.cluster.memory_cluster import DESK, MemoryCluster
from tests.support.inputs.manifests import BROKEN, instructions


@pytest.fixture
def cluster():
    return MemoryCluster()


@pytest.fixture
async def serving(cluster):
    await cluster.reconcile()
    await cluster.settle()
    return cluster


async def test_objects_are_applied_after_those_they_rely_on_and_then_the_status(cluster):
    assert await cluster.reconcile() == [
        *("apply Secret", "apply ConfigMap", "apply Service", "apply Deployment"),
        "status Agent",
    ]
    assert cluster.ready["reason"] == "RollingOut"
    assert not cluster.must_poll


async def test_a_finished_rollout_is_ready_and_becomes_the_last_good(serving):
    assert serving.ready["status"] == "True"
    assert serving.deployment["metadata"]["annotations"][LAST_GOOD] == serving.mounted_snapshot


async def test_a_pass_without_news_calls_nothing(serving):
    assert await serving.reconcile() == []
    assert serving.client.reads == []


async def test_a_restart_writes_nothing(serving):
    serving.restart()

    assert await serving.reconcile() == []


async def test_a_folder_with_errors_gets_only_a_status(cluster):
    cluster.edit_folder(BROKEN)

    assert await cluster.reconcile() == ["status Agent", "create Event"]
    assert cluster.ready["reason"] == "FolderInvalid"
    assert cluster.ready["message"].startswith('instructions.md:4: unknown tool "ask_usr"')


async def test_during_a_bad_edit_the_spec_is_applied_with_the_last_good_folder(serving):
    last_good = serving.mounted_snapshot
    serving.edit_folder(BROKEN)
    serving.edit_spec(pod={"nodeSelector": {"pool": "agents"}})

    await serving.reconcile()

    assert serving.ready["reason"] == "FolderInvalid"
    assert serving.snapshots == {serving.mounted_snapshot} == {last_good}
    assert serving.deployment["spec"]["template"]["spec"]["nodeSelector"] == {"pool": "agents"}


async def test_a_deployment_that_cannot_be_rendered_still_scales(serving):
    template = serving.deployment["spec"]["template"]
    serving.edit_spec(envFrom=[{"secretRef": {"name": "absent"}}], suspend=True)

    assert await serving.reconcile() == ["scale Deployment", "status Agent", "create Event"]
    assert serving.ready["reason"] == "SecretNotFound"
    assert serving.deployment["spec"]["replicas"] == 0
    assert serving.deployment["spec"]["template"] == template


async def test_an_old_snapshot_goes_only_once_three_newer_ones_have_rolled_out(serving):
    served = [serving.mounted_snapshot]
    for prompt in ("Two.", "Three.", "Four."):
        serving.edit_folder(instructions(prompt))
        await serving.reconcile()
        await serving.reconcile()
        served.append(serving.mounted_snapshot)
        assert serving.snapshots == set(served)
        await serving.settle()

    assert serving.snapshots == set(served[1:])


async def test_an_object_that_the_spec_drops_is_deleted_after_the_status(serving):
    serving.edit_spec(allowFrom=[])
    await serving.reconcile()
    serving.edit_spec()

    assert await serving.reconcile() == ["status Agent", "delete NetworkPolicy"]


async def test_a_refusal_stops_the_later_objects_and_asks_for_polling(cluster):
    cluster.client.failures["apply Service"] = ApiError(403, "exceeded quota")

    assert "apply Deployment" not in await cluster.reconcile()
    assert cluster.ready["reason"] == "ApplyRejected"
    assert cluster.must_poll


async def test_a_pass_that_was_cut_off_is_finished_by_the_next_with_the_same_token(cluster):
    cluster.client.failures["apply Service"] = ApiError(500, "etcd timed out")
    with pytest.raises(ApiError):
        await cluster.reconcile()
    cluster.client.failures.clear()
    cluster.restart()

    writes = await cluster.reconcile()

    assert writes == ["apply Service", "apply Deployment", "status Agent"]


async def test_a_status_about_an_older_spec_is_not_written(serving):
    serving.edit_folder(BROKEN)
    serving.client.failures["status Agent"] = ApiError(500, "etcd timed out")
    with pytest.raises(ApiError):
        await serving.reconcile()
    serving.client.failures.clear()
    serving.edit_spec(suspend=True)

    with pytest.raises(ConflictError):
        await serving.reconcile(watches_lag=True)
    assert serving.ready["reason"] == "Ready"

    await serving.reconcile(watches_lag=True, reread=True)
    assert serving.ready["reason"] == "FolderInvalid"


async def test_a_spec_that_does_not_fit_the_schema_gets_a_finding(cluster):
    cluster.edit_spec(replicas="many")

    assert await cluster.reconcile() == ["status Agent", "create Event"]
    assert cluster.ready["message"].startswith("spec.replicas: ")


async def test_an_event_that_cannot_be_posted_does_not_fail_the_pass(cluster):
    cluster.client.failures["create Event"] = ApiError(403, "forbidden")
    cluster.edit_folder(BROKEN)

    assert "create Event" in await cluster.reconcile()
    assert cluster.ready["reason"] == "FolderInvalid"


async def test_only_the_start_of_a_first_rollout_is_logged_without_an_event(cluster, caplog):
    caplog.set_level("INFO")
    await cluster.serve()
    cluster.edit_folder(instructions("Be brief."))
    await cluster.reconcile()

    assert [record.reason for record in caplog.records] == ["RollingOut", "Ready", "RollingOut"]
    assert [event["reason"] for event in cluster.objects(EVENT)] == ["Ready", "RollingOut"]


async def test_an_agent_that_is_being_deleted_gets_no_write(cluster):
    cluster.client.objects[DESK]["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"

    assert await cluster.reconcile() == []
