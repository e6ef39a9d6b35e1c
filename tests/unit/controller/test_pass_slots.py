"""An Agent that waits for a slot reads nothing meanwhile, and gets through when its turn comes."""

from contextlib import suppress

import pytest

from agentfolder.controller.reconcile.limiter import LimitReachedError
from agentfolder.controller.reconcile.slots import PassSlots, Slot
from tests.support.cluster.memory_cluster import DESK
from tests.support.cluster.memory_fleet import MemoryFleet
from tests.support.inputs.folder_reports import adam

OTHERS = [DESK._replace(name=name) for name in ("one", "two")]


@pytest.fixture
async def waiting():
    """Two other Agents hold the slots for checks."""
    fleet = MemoryFleet()
    fleet.put_files("files", adam(body="Long. " * 20_000))
    for other in OTHERS:
        fleet.reconciler._slots.take(other, Slot.CHECK)
    with pytest.raises(LimitReachedError):
        await fleet.reconcile()
    return fleet


async def test_its_folder_is_read_again_only_at_its_turn(waiting):
    with pytest.raises(LimitReachedError):
        await waiting.reconcile()
    assert waiting.client.reads == []

    await waiting.reconcile("one")

    assert waiting.enqueued == [DESK]
    assert "apply Deployment" in await waiting.reconcile()


async def test_an_edit_that_needs_no_slot_ends_the_wait(waiting):
    waiting.put_files("files", adam())
    assert "apply Deployment" in await waiting.reconcile()

    await waiting.reconcile("one")

    assert waiting.enqueued == []


def test_agents_that_need_two_slots_do_not_trade_them_for_ever():
    queue, done = [], set()
    slots = PassSlots(queue.append)
    agents = [DESK._replace(name=name) for name in "abc"]
    slots.take(agents[0], Slot.LARGE_SOURCES)
    slots.take(agents[1], Slot.COSTLY_FOLDER)
    queue += reversed(agents)

    for _ in range(2 * len(agents)):
        if queue:
            with suppress(LimitReachedError), slots.during_pass(agent := queue.pop(0)):
                slots.take(agent, Slot.COSTLY_FOLDER)
                slots.take(agent, Slot.LARGE_SOURCES)
                done.add(agent)

    assert done == set(agents)
