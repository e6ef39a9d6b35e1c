"""A pass writes what differs and the status once, and never lets a bad folder reach the pods."""

import pytest

from agentfolder.controller import kinds
from agentfolder.controller.caching import new_cache
from agentfolder.controller.kube.client import ApiError, ConflictError
from agentfolder.controller.kube.resources import Key, of_kind
from agentfolder.controller.reconcile.reconciler import Reconciler
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.names import LAST_GOOD, SNAPSHOT
from tests.support.cluster.memory_client import MemoryClient
from tests.support.inputs.manifests import BROKEN, agent, configmap, from_configmaps, instructions

DESK = Key(kinds.AGENT, "team", "desk")
DEPLOYMENT = DESK._replace(kind=kinds.DEPLOYMENT)


class Cluster:
    """A reconciler over one Agent, whose folder is in the ConfigMap "files"."""

    def __init__(self):
        self.client = MemoryClient()
        self.restart()
        self.edit_folder(instructions())
        self.edit_spec()

    def restart(self):
        self._cache = new_cache()
        watched = kinds.ALWAYS_WATCHED
        self._reconciler = Reconciler(
            self.client, self._cache, OperatorSettings(), watched, lambda _: None
        )

    def edit_folder(self, text):
        self.client.put(configmap("files", {"instructions.md": text}))

    def edit_spec(self, **spec):
        manifest = agent(folder=from_configmaps("files"), **spec)
        self.client.put(self.client.objects.get(DESK, {}) | manifest)

    def finish_rollout(self):
        deployment = self.client.objects[DEPLOYMENT]
        status = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), 1)
        status["observedGeneration"] = deployment["metadata"]["generation"]
        self.client.put(deployment | {"status": status})

    async def reconcile(self, *, watches_lag=False, reread=False):
        """One pass. Returns its writes."""
        if not watches_lag:
            for key, body in self.client.objects.items():
                if key.kind is not kinds.EVENT:
                    self._cache.put(key.kind, body)
        self.client.writes.clear()
        self.client.reads.clear()
        self.must_poll = await self._reconciler.reconcile(DESK, reread=reread)
        return self.client.writes

    @property
    def ready(self):
        conditions = self.client.objects[DESK]["status"]["conditions"]
        return next(each for each in conditions if each["type"] == "Ready")

    @property
    def deployment(self):
        return self.client.objects[DEPLOYMENT]

    @property
    def mounted_snapshot(self):
        return self.deployment["spec"]["template"]["metadata"]["annotations"][SNAPSHOT]

    @property
    def snapshots(self):
        configmaps = of_kind(self.client.objects, kinds.CONFIG_MAP)
        return {each["metadata"].get("annotations", {}).get(SNAPSHOT) for each in configmaps} - {
            None
        }


@pytest.fixture
def cluster():
    return Cluster()


@pytest.fixture
async def serving(cluster):
    await cluster.reconcile()
    await settle(cluster)
    return cluster


async def settle(cluster):
    # Recording the last good snapshot is a write to the Deployment, so a second pass follows.
    cluster.finish_rollout()
    await cluster.reconcile()
    await cluster.reconcile()


async def test_objects_are_applied_after_those_they_rely_on_and_then_the_status(cluster):
    assert await cluster.reconcile() == [
        *("apply Secret", "apply ConfigMap", "apply Service", "apply Deployment"),
        *("status Agent", "create Event"),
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


async def test_the_old_snapshot_goes_only_once_the_new_one_has_rolled_out(serving):
    old = serving.mounted_snapshot
    serving.edit_folder(instructions("Answer at length."))

    await serving.reconcile()
    await serving.reconcile()
    assert serving.snapshots == {old, serving.mounted_snapshot} != {old}

    await settle(serving)
    assert serving.snapshots == {serving.mounted_snapshot}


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

    assert writes == ["apply Service", "apply Deployment", "status Agent", "create Event"]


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

    await cluster.reconcile()

    assert cluster.ready["reason"] == "RollingOut"


async def test_an_agent_that_is_being_deleted_gets_no_write(cluster):
    cluster.client.objects[DESK]["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"

    assert await cluster.reconcile() == []
