"""Cron expressions of either dialect, checked and rewritten as the plain numbers croniter takes."""

import re
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.messages import CURLY_QUOTES, CURLY_QUOTES_FIX
from agentfolder.folder.syntax.fields import Fields

_TERM = re.compile(r"(?:([*?])|([0-9]{1,4}|[a-z]+)(?:-([0-9]{1,4}|[a-z]+))?)(?:/([0-9]{1,4}))?")
_LONGEST = 1000
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class CronField(NamedTuple):
    """One field of a cron expression, and the values that it takes."""

    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()
    """Of the values from `low` up. Three letters are enough."""
    takes_question_mark: bool = False


SECOND = CronField("second", 0, 59)
MINUTE = CronField("minute", 0, 59)
HOUR = CronField("hour", 0, 23)
DAY = CronField("day of month", 1, 31, takes_question_mark=True)
MONTH = CronField("month", 1, 12, _MONTHS)
WEEKDAY_FROM_0 = CronField("weekday", 0, 7, _WEEKDAYS, takes_question_mark=True)
WEEKDAY_FROM_1 = CronField("weekday", 1, 7, _WEEKDAYS, takes_question_mark=True)
YEAR = CronField("year", 1970, 2099)


def read_cron(
    fields: Fields, expression: str, layouts: list[tuple[CronField, ...]], *, either_day: bool
) -> str | None:
    """The expression as croniter takes it; None if it is invalid, or its day never comes."""
    try:
        values = _parse(expression, layouts)
    except ValueError as problem:
        cause = CURLY_QUOTES_FIX if CURLY_QUOTES.search(expression) else problem
        fields.error(FolderCode.INVALID_SCHEDULE, "cron", f"is invalid: {cause}")
        return None
    days, months = values[DAY], values[MONTH]
    if days and months and min(days) > max(_DAYS_IN_MONTH[month - 1] for month in months):
        if not (either_day and values[WEEKDAY_FROM_0]):
            message = "never fires, as its months have no such day; correct the day"
            fields.warn(FolderCode.SURPRISING_SCHEDULE, "cron", message)
            return None
        values[DAY] = set()
    return " ".join(",".join(map(str, sorted(chosen))) or "*" for chosen in values.values())


def _parse(expression: str, layouts: list[tuple[CronField, ...]]) -> dict[CronField, set[int]]:
    """An empty set is any value."""
    if len(expression) > _LONGEST:
        raise ValueError(f"it is over {_LONGEST} characters; shorten it")
    texts = expression.lower().split()
    layout = next((layout for layout in layouts if len(layout) == len(texts)), None)
    if layout is None:
        raise ValueError('write five fields (minute hour day month weekday), such as "0 9 * * *"')
    return {field: _values(text, field) for field, text in zip(layout, texts, strict=True)}


def _values(text: str, field: CronField) -> set[int]:
    terms = dict.fromkeys(text.split(","))
    values = {value for term in terms for value in _term_values(term, field)}
    if text in ("*", "?"):
        return set()
    return {(value - field.low) % 7 for value in values} if field.names == _WEEKDAYS else values


def _term_values(term: str, field: CronField) -> range:
    parts = _TERM.fullmatch(term)
    if not parts or (parts[1] == "?" and not field.takes_question_mark):
        raise _out_of_range(field)
    anything, first, last, step = parts.groups()
    low = field.low if anything else _number(first, field)
    high = _number(last, field) if last else field.high if anything or step else low
    if field is WEEKDAY_FROM_0 and high == 0 < low:
        high = 7  # as in SAT-SUN
    if low > high or (step and not int(step)):
        raise ValueError(f"in the {field.title}, let ranges run upwards and steps be 1 or more")
    return range(low, high + 1, int(step or 1))


def _number(text: str, field: CronField) -> int:
    if text.isdigit() and field.low <= int(text) <= field.high:
        return int(text)
    for number, name in enumerate(field.names, field.low):
        if len(text) >= 3 and name.startswith(text):
            return number
    raise _out_of_range(field)


def _out_of_range(field: CronField) -> ValueError:
    sunday = f" (Sunday is {field.low}) or names such as MON" if field.names == _WEEKDAYS else ""
    return ValueError(f"the {field.title} takes *, or {field.low} to {field.high}{sunday}")
