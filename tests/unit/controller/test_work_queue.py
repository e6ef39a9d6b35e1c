"""Who gets a pass next."""

import asyncio

import pytest

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.queue import WorkQueue


def agents(namespace, count):
    return [Key(AGENT, namespace, str(number)) for number in range(count)]


DESK, NEW, OTHER, LATER = (Key(AGENT, "team", name) for name in ("desk", "new", "other", "later"))


@pytest.fixture
def queue():
    return WorkQueue(16)


async def drain(queue):
    order = []
    while len(queue):
        order.append(await queue.take())
        queue.done(order[-1])
    return order


async def start_passes(queue, idle_workers):
    """The Agents that these workers get, while no pass ends."""
    takers = [asyncio.create_task(queue.take()) for _ in range(idle_workers)]
    for _ in takers:
        await asyncio.sleep(0)
    return [taker.result() for taker in takers if not taker.cancel()]


def add_all(queue, items, **how):
    for item in items:
        queue.add(item, **how)


async def test_an_edit_does_not_wait_behind_a_resync(queue):
    crowd = agents("team", 1000)
    add_all(queue, crowd, urgent=False)

    queue.add(crowd[700])
    queue.add(NEW)
    queue.add(NEW, urgent=False)

    assert await drain(queue) == [crowd[700], NEW, *crowd[:700], *crowd[701:]]


async def test_an_item_waits_once(queue):
    for urgent in (False, False, True, True):
        queue.add(DESK, urgent=urgent)

    assert await drain(queue) == [DESK]
    second_worker = asyncio.create_task(queue.take())
    await asyncio.sleep(0)
    assert not second_worker.done()
    second_worker.cancel()


async def test_a_wake_up_during_a_pass_is_kept_until_it_ends_and_stays_urgent(queue):
    queue.add(DESK)
    await queue.take()
    queue.add(OTHER, urgent=False)

    queue.add(DESK)
    queue.add(DESK, urgent=False)
    assert len(queue) == 1

    queue.done(DESK, again_after=3600)
    assert await drain(queue) == [DESK, OTHER]


async def test_a_retry_comes_after_its_delay(queue):
    queue.add(DESK)
    queue.done(await queue.take(), again_after=0.01)

    assert len(queue) == 0
    assert await asyncio.wait_for(queue.take(), 30) == DESK


async def test_a_pass_in_the_meantime_cancels_the_retry(queue):
    queue.add(DESK)
    queue.done(await queue.take(), again_after=0.01)

    queue.add(DESK)
    queue.done(await queue.take())

    queue.add(LATER)
    queue.done(await queue.take(), again_after=0.02)
    assert await queue.take() == LATER


@pytest.mark.parametrize("urgent", [True, False])
async def test_namespaces_take_turns(queue, urgent):
    crowd, few = agents("crowd", 500), agents("few", 2)
    add_all(queue, [*crowd, *few], urgent=urgent)

    assert await drain(queue) == [crowd[0], few[0], crowd[1], few[1], *crowd[2:]]


async def test_an_own_edit_does_not_wait_for_the_passes_of_a_shared_object(queue):
    crowd = agents("team", 500)
    add_all(queue, crowd, cause="a shared Secret")

    queue.add(crowd[400], cause="its own ConfigMap")
    queue.add(crowd[400], cause="a shared Secret")

    assert await drain(queue) == [crowd[0], crowd[400], *crowd[1:400], *crowd[401:]]


async def test_routine_passes_get_one_turn_in_ten(queue):
    routine = agents("quiet", 2)
    add_all(queue, agents("crowd", 100))
    add_all(queue, routine, urgent=False)

    order = await drain(queue)

    assert [order.index(each) for each in routine] == [9, 19]


@pytest.mark.parametrize("slow_namespaces", [1, 5])
@pytest.mark.parametrize("urgent", [True, False])
async def test_slow_passes_leave_workers_for_another_namespace(queue, slow_namespaces, urgent):
    for number in range(slow_namespaces):
        add_all(queue, agents(f"slow-{number}", 50))
    assert len(await start_passes(queue, 16)) == 14

    queue.add(DESK, urgent=urgent)

    assert await start_passes(queue, 2) == [DESK]


async def test_a_worker_goes_to_the_namespace_that_has_the_fewest(queue):
    add_all(queue, agents("slow", 50))
    slow = await start_passes(queue, 16)
    add_all(queue, agents("team", 50))

    for each in slow[:7]:
        queue.done(each)

    assert await start_passes(queue, 9) == agents("team", 7)


async def test_a_resync_of_many_namespaces_leaves_the_spare_workers_idle(queue):
    add_all(queue, (Key(AGENT, str(number), "desk") for number in range(50)), urgent=False)

    assert len(await start_passes(queue, 16)) == 14
