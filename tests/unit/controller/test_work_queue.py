"""Who gets a pass next."""

import asyncio

import pytest

from agentfolder.controller.queue import WorkQueue


@pytest.fixture
def queue():
    return WorkQueue()


async def drain(queue):
    return [await queue.take() for _ in range(len(queue))]


async def test_an_edit_does_not_wait_behind_a_resync(queue):
    for item in range(1000):
        queue.add(item, urgent=False)

    queue.add(700)
    queue.add("new")
    queue.add("new", urgent=False)

    assert await drain(queue) == [700, "new", *range(700), *range(701, 1000)]


async def test_an_item_waits_once(queue):
    for urgent in (False, False, True, True):
        queue.add("desk", urgent=urgent)

    assert await drain(queue) == ["desk"]
    second_worker = asyncio.create_task(queue.take())
    await asyncio.sleep(0)
    assert not second_worker.done()
    second_worker.cancel()


async def test_a_wake_up_during_a_pass_is_kept_until_it_ends_and_stays_urgent(queue):
    queue.add("desk")
    await queue.take()
    queue.add("other", urgent=False)

    queue.add("desk")
    queue.add("desk", urgent=False)
    assert len(queue) == 1

    queue.done("desk", again_after=3600)
    assert await drain(queue) == ["desk", "other"]


async def test_a_retry_comes_after_its_delay(queue):
    queue.add("desk")
    queue.done(await queue.take(), again_after=0.01)

    assert len(queue) == 0
    assert await asyncio.wait_for(queue.take(), 30) == "desk"


async def test_a_pass_in_the_meantime_cancels_the_retry(queue):
    queue.add("desk")
    queue.done(await queue.take(), again_after=0.01)

    queue.add("desk")
    queue.done(await queue.take())

    queue.add("later")
    queue.done(await queue.take(), again_after=0.02)
    assert await queue.take() == "later"
