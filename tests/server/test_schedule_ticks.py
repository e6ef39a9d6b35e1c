"""When schedules fire, and what their runs see."""

from datetime import datetime
from functools import partial

import pytest

from agentfolder.folder.definition import Schedule
from agentfolder.server.boot import lifecycle
from agentfolder.server.runs.timers.schedules import next_tick, only_tick
from hack.scripted_model import Blocked, in_turn
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    answer_of,
    serve,
    state_of,
    status_of,
    until,
)
from tests.support.server.stored_runs import sql


def moment(text):
    return text and datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cron": "30 9 * * *"}, "2030-03-01T09:30Z"),
        ({"cron": "30 9 * * *", "timezone": "Asia/Tokyo"}, "2030-03-01T09:30+09:00"),
        ({"cron": "0 9 1 4 *", "timezone": "Europe/Berlin"}, "2030-04-01T09:00+02:00"),
        ({"cron": "15 * * * * *"}, "2030-03-01T00:00:15Z"),
        ({"cron": "0 0 13 * 5"}, "2030-03-08T00:00Z"),
        ({"cron": "0 0 13 * 5", "either_day": False}, "2030-09-13T00:00Z"),
        ({"cron": "0 0 0 1 1 * 2029"}, None),
    ],
)
def test_the_next_tick(fields, expected):
    assert next_tick(Schedule("s", "Go", **fields), moment("2030-03-01T00:00Z")) == moment(expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"after_seconds": 90}, "2030-03-01T00:01:30Z"),
        ({"at": "2030-03-02T08:00", "timezone": "Asia/Tokyo"}, "2030-03-02T08:00+09:00"),
        ({"at": "2030-03-02T08:00Z", "timezone": "Asia/Tokyo"}, "2030-03-02T08:00Z"),
        ({"at": "2030-02-02T08:00"}, None),
    ],
)
def test_the_only_tick(fields, expected):
    assert only_tick(Schedule("s", "Go", **fields), moment("2030-03-01T00:00Z")) == moment(expected)


async def test_ticks_never_overlap_and_their_conversation_survives_a_restart(environment, model):
    async def two_ticks_passed():
        return len(await sql(settings["DATABASE_URL"], "SELECT * FROM agentfolder_ticks")) >= 2

    settings = environment()
    schedule = Schedule("beat", "Tick.", cron="* * * * * *", conversation="schedule:beat")
    model.script = in_turn(slow := Blocked("first"), "later")
    async with serve(settings, schedules=(schedule,)) as agent:
        await until(two_ticks_passed)
        (task,) = await agent.tasks(contextId="schedule:beat")
        slow.release()
        assert answer_of(await agent.settled(task)) == "first"
        assert task["metadata"] == {"schedule": "beat"}
        assert await AgentClient(agent.url, OTHER_TOKEN).tasks() == []

    async with serve(settings, schedules=(schedule._replace(prompt="Edited."),)):
        await until(lambda: model.requests[-1].prompt == "Edited.")
    assert [turn.text for turn in model.requests[-1].messages[:2]] == ["Tick.", "first"]


async def test_a_single_tick_fires_once_across_restarts(environment, database_url, caplog):
    caplog.set_level("INFO", "agentfolder")
    once = (Schedule("once", "Go.", after_seconds=0),)
    for _ in range(2):
        caplog.clear()
        async with serve(environment(DATABASE_URL=database_url), schedules=once) as agent:
            await until(lambda: "schedule has no further tick" in caplog.messages)
            assert len(await agent.tasks()) == 1


async def test_a_run_that_waits_holds_its_schedule_up_for_a_day(
    environment, database_url, monkeypatch
):
    async def ticks():
        return len(await sql(database_url, "SELECT * FROM agentfolder_ticks"))

    async def more_than(count, number):
        return await count() > number

    async def runs():
        return len(await agent.tasks())

    monkeypatch.setattr(lifecycle, "UNANSWERED_SECONDS", 0.05)
    schedule = Schedule("beat", '/call ask_user {"question": "Now?"}', cron="* * * * * *")
    async with serve(environment(DATABASE_URL=database_url), schedules=(schedule,)) as agent:
        first = await agent.settled(*await until(agent.tasks))
        own = await agent.send(schedule.prompt)
        await until(partial(more_than, ticks, await ticks()))
        assert await runs() == 2

        await sql(database_url, "UPDATE agentfolder_runs SET updated_at = updated_at - 86400000")
        await until(partial(more_than, runs, 2))
        first, own = await agent.get(first), await agent.get(own)
    assert (state_of(first), state_of(own)) == ("CANCELED", "INPUT_REQUIRED")
    assert status_of(first) == "Nobody answered this scheduled run within a day."
