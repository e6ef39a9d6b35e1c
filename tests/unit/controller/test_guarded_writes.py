"""The writer changes only an Agent's own objects, and only in the state that the pass has seen."""

import pytest

from agentfolder.controller.caching import new_cache
from agentfolder.controller.kinds import AGENT, SECRET, SERVICE
from agentfolder.controller.kube.client import ApiError, ConflictError, NotFoundError
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.writer import ApplyRefusedError, Writer
from agentfolder.plan.names import APPLIED, labels_for
from tests.support.cluster.memory_client import MemoryClient

DESK = Key(AGENT, "team", "desk")
KEY = DESK._replace(kind=SERVICE)


def desired(port=80, kind="Service", owner="desk"):
    metadata = {
        "name": "desk",
        "namespace": "team",
        "labels": labels_for(owner) if owner else {},
        "annotations": {APPLIED: f"hash-{port}"},
    }
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": {"port": port}}


@pytest.fixture
def client():
    return MemoryClient()


@pytest.fixture
def cache():
    return new_cache()


@pytest.fixture
def writer(client, cache):
    return Writer(client, WriteThroughCache(client, cache, lambda _: None), DESK, {})


async def test_a_new_object_is_applied_once_and_cached(writer, client, cache):
    await writer.ensure(desired())
    await writer.ensure(desired())

    assert client.writes == ["apply Service"]
    assert client.reads == []
    assert cache.owned_by(DESK) == writer.live != {}


async def test_a_changed_object_is_updated_in_place(writer, client):
    await writer.ensure(desired(80))
    uid = client.objects[KEY]["metadata"]["uid"]

    await writer.ensure(desired(81))

    assert client.objects[KEY]["spec"] == {"port": 81}
    assert client.objects[KEY]["metadata"]["uid"] == uid


@pytest.mark.parametrize(
    "write",
    [
        lambda writer: writer.ensure(desired(81)),
        lambda writer: writer.scale(KEY, 2),
        lambda writer: writer.annotate(KEY, {"note": "text"}),
    ],
    ids=["ensure", "scale", "annotate"],
)
async def test_a_write_on_an_older_state_fails(writer, client, write):
    await writer.ensure(desired(80))
    newer = client.objects[client.put(desired(99))]

    with pytest.raises(ConflictError):
        await write(writer)

    assert client.objects[KEY] == newer


@pytest.mark.parametrize("owner", [None, "another"])
@pytest.mark.parametrize(("get_first", "writes"), [(False, ["apply Service"]), (True, [])])
async def test_a_strangers_object_is_a_name_conflict(writer, client, owner, get_first, writes):
    theirs = client.objects[client.put(desired(99, owner=owner))]

    with pytest.raises(ApplyRefusedError, match='Service "desk" exists') as refused:
        await writer.ensure(desired(), get_first=get_first)

    assert refused.value.problem.reason == "NameConflict"
    assert client.objects[KEY] == theirs
    assert client.writes == writes


async def test_our_object_that_no_watch_has_shown_is_adopted(writer, client):
    client.put(desired(99))

    await writer.ensure(desired(80))

    assert client.objects[KEY]["spec"] == {"port": 80}


async def test_an_adopted_secret_keeps_its_values(writer, client, cache):
    key = client.put(desired(kind="Secret") | {"data": {"token": "b2xk"}})

    with pytest.raises(ConflictError):
        await writer.ensure(desired(kind="Secret") | {"data": {"token": "bmV3"}})

    assert client.objects[key]["data"] == {"token": "b2xk"}
    assert cache.values(KEY._replace(kind=SECRET)) == {"token": b"old"}


async def test_an_object_that_is_being_deleted_is_left_alone(writer, client):
    ending = desired(99)
    ending["metadata"]["deletionTimestamp"] = "2030-01-01T00:00:00Z"
    client.put(ending)

    await writer.ensure(desired(80), get_first=True)

    assert client.writes == []


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (422, "spec.ports: Required value"),
        (403, "exceeded quota: services"),
        (413, "too large"),
        (500, "failed to create typed patch object: .spec.port: expected numeric"),
    ],
)
async def test_a_refusal_of_the_object_is_a_finding(writer, client, status, message):
    client.failures["apply Service"] = ApiError(status, message)

    with pytest.raises(ApplyRefusedError) as refused:
        await writer.ensure(desired())

    reason, finding = refused.value.problem
    assert reason == "ApplyRejected"
    assert finding.message == f'the API server refuses Service "desk": {message}'


@pytest.mark.parametrize(
    ("status", "message"),
    [(500, "etcd timed out"), (429, "slow down"), (403, 'User "operator" cannot patch services')],
)
async def test_a_failure_that_may_pass_is_left_for_a_retry(writer, client, status, message):
    client.failures["apply Service"] = ApiError(status, message)

    with pytest.raises(ApiError, match=message):
        await writer.ensure(desired())


async def test_a_missing_gateway_api_is_named(writer, client):
    client.failures["apply HTTPRoute"] = NotFoundError(404, "no such resource")

    with pytest.raises(ApplyRefusedError) as refused:
        await writer.ensure(desired(kind="HTTPRoute"))

    assert refused.value.problem.finding.code == "GatewayApiMissing"


@pytest.mark.parametrize("already_gone", [False, True])
async def test_a_deleted_object_leaves_the_cache(writer, client, cache, already_gone):
    await writer.ensure(desired())
    if already_gone:
        client.objects.clear()

    await writer.delete(KEY)

    assert client.objects == writer.live == cache.owned_by(DESK) == {}


async def test_a_deletion_spares_a_new_object_of_the_same_name(writer, client):
    await writer.ensure(desired())
    client.objects.clear()
    client.put(desired(owner=None))

    with pytest.raises(ConflictError):
        await writer.delete(KEY)

    assert KEY in client.objects
