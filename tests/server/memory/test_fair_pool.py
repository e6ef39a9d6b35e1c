"""Callers take turns at a pool of bytes."""

import asyncio

import pytest

from agentfolder.server.memory.pool import FairPool


@pytest.fixture
async def ask():
    """Asks a pool of 10 for room, and gives the task that waits for it."""

    async def ask(caller, size):
        tasks.append(task := asyncio.create_task(ask.pool.acquire(caller, size)))
        await asyncio.sleep(0)
        return task

    ask.pool, tasks = FairPool(10, largest=8), []
    yield ask
    for task in tasks:
        task.cancel()


async def test_one_callers_backlog_leaves_half_for_the_others(ask):
    backlog = [await ask("a", 1) for _ in range(20)]
    assert sum(task.done() for task in backlog) == 5
    assert (await ask("b", 5)).done()


async def test_a_large_request_is_not_passed_by_a_backlog(ask):
    await ask("a", 2), await ask("a", 2)
    backlog, large = await ask("a", 2), await ask("b", 1000)
    ask.pool.release("a", 2)
    await large
    assert not backlog.done()


@pytest.mark.parametrize("is_granted", [False, True])
async def test_a_request_that_is_cancelled_holds_nothing(ask, is_granted):
    await ask("a", 8)
    waiting = await ask("b", 8)
    if is_granted:
        ask.pool.release("a", 8)
    waiting.cancel()
    await asyncio.wait([waiting])
    if not is_granted:
        ask.pool.release("a", 8)
    assert (await ask("c", 8)).done()
