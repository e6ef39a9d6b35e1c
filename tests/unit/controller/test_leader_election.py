"""One replica at a time holds the Lease, and it stops writing before another may start."""

import asyncio
from types import SimpleNamespace

import aiohttp
import pytest

from agentfolder.controller.kube import lease as lease_module
from agentfolder.controller.kube.client import ApiError, ConflictError
from agentfolder.controller.kube.lease import LEASE, Lease, LeaseLostError
from agentfolder.controller.kube.resources import Key
from tests.support.cluster.memory_client import MemoryClient

SECONDS = 15
KEY = Key(LEASE, "system", "operator")


class StillWaitingError(Exception):
    pass


class FakeClock:
    """Time passes only in `sleep`, which gives up after ten lengths of the Lease."""

    def __init__(self):
        self.now = 0
        self.meanwhile = lambda: None

    async def sleep(self, seconds):
        self.now += seconds
        if self.now > 10 * SECONDS:
            raise StillWaitingError
        self.meanwhile()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(lease_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(
        lease_module, "asyncio", SimpleNamespace(sleep=clock.sleep, timeout=asyncio.timeout)
    )
    return clock


@pytest.fixture
def client():
    return MemoryClient()


@pytest.fixture
def standby(client):
    return Lease(client, KEY.namespace, KEY.name, SECONDS)


@pytest.fixture
async def leader(client):
    lease = Lease(client, KEY.namespace, KEY.name, SECONDS)
    await lease.acquire()
    return lease


def may_write(lease):
    try:
        lease.check()
    except LeaseLostError:
        return False
    return True


async def test_the_first_replica_leads_without_waiting(standby, client):
    assert not may_write(standby)

    assert await standby.acquire() is False

    assert may_write(standby)
    assert client.objects[KEY]["spec"]["leaseDurationSeconds"] == SECONDS


async def test_a_leader_that_renews_keeps_writing(leader, clock):
    with pytest.raises(StillWaitingError):
        await leader.renew_until_lost()

    assert may_write(leader)


async def test_a_standby_waits_while_renewals_come_however_old_their_times(
    leader, standby, client, clock
):
    spec = client.objects[KEY]["spec"]
    clock.meanwhile = lambda: spec.update(renewTime=f"1970-01-01T00:00:00.{clock.now:06.0f}Z")

    with pytest.raises(StillWaitingError):
        await standby.acquire()

    assert client.writes == ["create Lease"]


async def test_a_frozen_leader_stops_writing_before_a_standby_takes_over(
    leader, standby, client, clock
):
    writable = {}
    clock.meanwhile = lambda: writable.update({clock.now: may_write(leader)})

    assert await standby.acquire() is True

    assert max(time for time, allowed in writable.items() if allowed) < SECONDS * 2 / 3
    assert SECONDS < clock.now <= SECONDS + 2
    assert client.objects[KEY]["spec"]["leaseTransitions"] == 1


async def test_a_released_lease_is_taken_at_once(leader, standby):
    await leader.release()

    assert not may_write(leader)
    assert await standby.acquire() is False


async def test_a_standby_that_stops_leaves_the_leader_its_lease(leader, standby, client):
    holder = client.objects[KEY]["spec"]["holderIdentity"]

    await standby.release()

    assert client.objects[KEY]["spec"]["holderIdentity"] == holder


async def test_a_replica_that_loses_the_race_does_not_lead(standby, client):
    client.failures["create Lease"] = ConflictError(409, "already exists")

    with pytest.raises(StillWaitingError):
        await standby.acquire()

    assert not may_write(standby)


async def test_a_leader_that_finds_another_holder_stops_at_once(leader, client, clock):
    client.objects[KEY]["spec"]["holderIdentity"] = "another"

    with pytest.raises(LeaseLostError):
        await leader.renew_until_lost()

    assert clock.now < SECONDS / 3
    assert client.objects[KEY]["spec"]["holderIdentity"] == "another"


@pytest.mark.parametrize("failure", [ApiError(500, "down"), aiohttp.ClientError(), TimeoutError()])
async def test_a_long_outage_ends_the_leadership(leader, client, clock, failure):
    client.failures["get Lease"] = failure

    with pytest.raises(LeaseLostError):
        await leader.renew_until_lost()

    assert SECONDS * 2 / 3 <= clock.now < SECONDS


async def test_a_short_outage_does_not(leader, client, clock):
    client.failures["get Lease"] = ApiError(500, "down")
    clock.meanwhile = lambda: clock.now > SECONDS / 3 and client.failures.clear()

    with pytest.raises(StillWaitingError):
        await leader.renew_until_lost()

    assert may_write(leader)
