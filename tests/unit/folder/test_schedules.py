"""Schedules of adam and a3s, held against the days on which croniter then fires."""

from datetime import datetime

import pytest
from croniter import croniter

from agentfolder.folder.definition import Schedule
from tests.support.inputs.folder_reports import adam, definition_of, found_in, markdown


def in_adam(keys):
    return adam() | {"schedules/a.md": markdown(keys)}


def in_a3s(keys):
    return {"instructions.md": "Hi.", "schedules/a.md": markdown(keys)}


@pytest.mark.parametrize(
    ("folder", "cron", "ticks"),
    [
        # 1 June 2026 is a Monday.
        (in_adam, "0 9 * * 5-7", ["06-05 09:00:00", "06-06 09:00:00", "06-07 09:00:00"]),
        (in_adam, "0 9 ? * sat-SUN", ["06-06 09:00:00", "06-07 09:00:00", "06-13 09:00:00"]),
        (in_adam, "0 9 3 * TUE", ["06-02 09:00:00", "06-03 09:00:00", "06-09 09:00:00"]),
        (in_adam, "0 9 1-31 * TUE", ["06-01 09:00:00", "06-02 09:00:00", "06-03 09:00:00"]),
        (in_adam, "0 9 3 * 0-6", ["06-01 09:00:00", "06-02 09:00:00", "06-03 09:00:00"]),
        (in_adam, "10/25 9 * JUL *", ["07-01 09:10:00", "07-01 09:35:00", "07-02 09:10:00"]),
        (in_adam, "0 9 31 JUN MON", ["06-01 09:00:00", "06-08 09:00:00"]),
        (in_a3s, "0 9 * * 5-7", ["06-04 09:00:00", "06-05 09:00:00", "06-06 09:00:00"]),
        (in_a3s, "0 9 * * */3", ["06-03 09:00:00", "06-06 09:00:00", "06-07 09:00:00"]),
        (in_a3s, "0 9 13 * Friday", ["11-13 09:00:00"]),
        (in_a3s, "*/20 1 0 * * ?", ["06-01 00:01:00", "06-01 00:01:20"]),
        (in_a3s, "5 0 0 1 8 * 2026", ["08-01 00:00:05"]),
        (in_a3s, "@weekly", ["06-07 00:00:00", "06-14 00:00:00"]),
    ],
)
def test_ticks(folder, cron, ticks):
    (schedule,) = definition_of(folder(f"cron: '{cron}'")).schedules
    start = datetime(2026, 6, 1)
    times = croniter(schedule.cron, start, day_or=schedule.either_day, second_at_beginning=True)
    assert [f"{times.get_next(datetime):%m-%d %T}" for _ in ticks] == ticks


@pytest.mark.parametrize(
    "keys",
    [
        *(f"cron: '{cron}'" for cron in ("60 * * * *", "* * L * *", "* * * * 1#2", "*/0 * * * *")),
        *(f"cron: '{cron}'" for cron in ("5-1 * * * *", "? * * * *", "0 0 9 * * *", "@daily")),
        *(f"at: {at}" for at in ("2026-02-30T09:00", "2026-01-01", "2026-01-01 09:00")),
        *(f"after: {after}" for after in ("0s", "367d", "90", "soon", "''")),
        *(f"timezone: {zone}\nafter: 1h" for zone in ("Mars/Base", "Europe", "/etc/passwd")),
        "after: 1h\ncron: 0 9 * * *",
    ],
)
def test_invalid_adam_times(keys):
    assert found_in(in_adam(keys)) == ["error InvalidSchedule schedules/a.md:2"]


def test_single_runs():
    files = adam() | {
        "schedules/a.md": markdown("after: 1h30m\nagent: desk"),
        "schedules/b/c.md": markdown("at: 2026-01-01T09:00\ntimezone: Europe/Berlin"),
    }
    assert definition_of(files).schedules == (
        Schedule("a", "Answer.", after_seconds=5400),
        Schedule("b/c", "Answer.", at="2026-01-01T09:00", timezone="Europe/Berlin"),
    )


def test_a_day_that_never_comes_is_a_warning_and_no_schedule():
    files = in_adam("cron: 0 0 30 2 *")
    assert found_in(files) == ["warning SurprisingSchedule schedules/a.md:2"]
    assert definition_of(files).schedules == ()


def test_an_a3s_schedule_keeps_one_conversation():
    files = in_a3s("") | {"schedules/a.md": "\n" + markdown("name: daily\ncron: 0 9 * * *")}
    assert definition_of(files).schedules == (
        Schedule("daily", "Answer.", "0 9 * * *", either_day=False, conversation="schedule:daily"),
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("cron: nonsense\nname: a\nenabled: false", None),
        ("enabled: false", "error MissingKey schedules/b.md:1"),
        ("cron: '@daily'\nname: a", "error DuplicateName schedules/b.md:3"),
        ("cron: '@daily'\ntimezone: UTC", "warning SurprisingSchedule schedules/b.md:3"),
        ("cron: 0 0 9 * * 2 2030", "warning SurprisingSchedule schedules/b.md:2"),
        ("cron: 0 0 9 * * MON/2 2030", None),
    ],
)
def test_a3s_rules(keys, expected):
    files = in_a3s("cron: '@daily'") | {"schedules/b.md": markdown(keys)}
    assert found_in(files) == ([expected] if expected else [])
