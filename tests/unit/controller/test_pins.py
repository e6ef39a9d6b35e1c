"""`pinRevision` serves an earlier revision whole, under today's spec and profile."""

import json

import pytest

from agentfolder.controller import kinds
from agentfolder.plan.agent import DEFAULT_IMAGE
from agentfolder.plan.names import HISTORY
from tests.support.cluster import kstatus
from tests.support.cluster.gated_cluster import FAILED, PASSED, GatedCluster
from tests.support.cluster.memory_cluster import DEPLOYMENT, DESK, secret_key
from tests.support.inputs.manifests import BROKEN, MODEL, env_of, key_ref, secret

OTHER = MODEL | {"name": "large", "settings": {"temperature": 1.0}}


@pytest.fixture
async def cluster():
    cluster = await GatedCluster().serve_tested("One.", runtime={"image": "old/server:1"})
    cluster.first_template = cluster.template
    yield await cluster.serve_tested("Two.", model=OTHER)
    kstatus.check(cluster.client.objects[DESK])


async def test_folder_model_and_image_come_back_with_no_test(cluster):
    await cluster.serve(tests={}, model=OTHER, pinRevision=1)

    assert (cluster.template, cluster.jobs) == (cluster.first_template, [])
    assert (cluster.ready["reason"], cluster.outcomes) == ("Ready", {2: "Superseded", 1: "Serving"})
    assert cluster.ready["message"] == "the pinned revision 1 and the spec are rolled out"
    assert cluster.warnings("RevisionPinned")


async def test_a_pin_on_what_serves_changes_nothing(cluster):
    cluster.edit_spec(tests={}, model=OTHER, pinRevision=2)

    assert await cluster.reconcile() == ["status Agent"]
    assert not cluster.warnings("RevisionPinned")


async def test_the_folders_errors_are_only_warnings(cluster):
    cluster.edit_folder(BROKEN)

    await cluster.serve(pinRevision=1)

    assert (cluster.ready["reason"], cluster.prompt) == ("Ready", "One.")
    assert cluster.warnings("UnknownTool")


async def test_an_edit_waits_for_the_release_and_then_for_its_tests(cluster):
    cluster.edit_prompt("Three.")
    await cluster.serve(tests={}, pinRevision=1)
    assert (await cluster.reconcile(), cluster.client.reads, cluster.jobs) == ([], [], [])

    cluster.edit_spec(tests={})
    await cluster.reconcile()
    assert (cluster.ready["reason"], cluster.prompt) == ("Testing", "One.")

    cluster.end_job(PASSED)
    await cluster.reconcile()
    assert cluster.prompt == "Three."


@pytest.mark.parametrize(
    ("number", "cause"), [(9, "is not in"), (3, "failed its tests"), (1, "has no snapshot")]
)
async def test_a_revision_that_cannot_come_back_leaves_the_pods(cluster, number, cause):
    cluster.edit_prompt("Three.")
    await cluster.run_tests(FAILED)
    first = cluster.first_template["metadata"]["annotations"]["agentfolder.dev/snapshot"]
    cluster.delete(DESK._replace(kind=kinds.CONFIG_MAP, name=f"desk-{first}-1"))
    template = cluster.template
    cluster.edit_spec(pinRevision=number)

    await cluster.reconcile()

    assert (cluster.ready["reason"], cluster.template) == ("RequirementsNotMet", template)
    assert f"revision {number} {cause}" in cluster.ready["message"]


@pytest.mark.parametrize(
    ("profile", "code"),
    [
        ({"defaults": {"model": OTHER}, "limits": {"images": []}}, "ImageNotAllowed"),
        ({"defaults": {"model": OTHER}, "limits": {"locked": ["model.name"]}}, "FieldLocked"),
    ],
)
async def test_todays_profile_binds_the_pinned_revision(cluster, profile, code):
    cluster.upgrade(**profile)
    cluster.edit_spec(model=None, pinRevision=1)

    await cluster.reconcile()

    assert (cluster.ready["reason"], cluster.errors[0]["code"]) == ("ProfileViolation", code)
    assert cluster.prompt == "Two."


async def test_an_older_tag_of_the_operators_image_is_allowed(cluster):
    cluster.upgrade("localhost/agentfolder:9", "tools:9", limits={"images": []})

    await cluster.serve(pinRevision=2)

    assert cluster.ready["reason"] == "Ready"
    assert cluster.template["spec"]["containers"][0]["image"] == DEFAULT_IMAGE


async def test_an_edited_backup_gets_no_model_past_the_profile(cluster):
    stored = cluster.client.objects[secret_key("desk-token")]["metadata"]["annotations"]
    backup = json.loads(stored[HISTORY])
    backup["revisions"][1] |= {"modelSpec": MODEL | {"name": "forbidden"}, "servedOrder": 9}
    stored[HISTORY] = json.dumps(backup)
    cluster.upgrade(defaults={"model": OTHER}, limits={"locked": ["model"]})
    cluster.edit_spec(model=None, tests={})
    cluster.edit_folder(BROKEN)
    cluster.lose_status()

    await cluster.reconcile()

    assert env_of(cluster.deployment)["MODEL"] == "large"
    cluster.delete(DEPLOYMENT)
    await cluster.reconcile()
    assert env_of(cluster.deployment)["MODEL"] == "large"


@pytest.mark.parametrize("other", [{"runtime": {"type": "adam"}}, {"model": None}])
async def test_a_pin_is_no_way_around_the_gate(cluster, other):
    cluster.edit_prompt("Three.")
    await cluster.reconcile()
    cluster.edit_spec(tests={}, pinRevision=3, **other)

    await cluster.reconcile()

    assert (cluster.ready["reason"], cluster.prompt, len(cluster.jobs)) == ("Testing", "Two.", 1)


async def test_nor_is_one_on_a_runtime_that_cannot_be_tested(cluster):
    cluster.client.put(secret("db", url="postgres://db/runs"))
    database = {"urlSecretRef": key_ref("db", "url")}
    await cluster.serve(runtime={"type": "adam"}, database=database, suspend=True)
    cluster.edit_spec(tests={}, database=database, pinRevision=3)

    await cluster.reconcile()

    assert "cannot run tests" in cluster.ready["message"]
    assert (cluster.jobs, cluster.deployment["spec"]["replicas"]) == ([], 0)


async def test_a_failed_retest_does_not_fail_a_later_rollback(cluster):
    cluster.retest("today")
    await cluster.run_tests(FAILED)
    await cluster.serve_tested("Three.")

    await cluster.serve(tests={}, pinRevision=2)

    assert (cluster.ready["reason"], cluster.prompt) == ("Ready", "Two.")
    assert cluster.warnings("GraderFailed")
