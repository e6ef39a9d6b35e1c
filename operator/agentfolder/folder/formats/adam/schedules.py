"""The root agent's `schedules/`."""

import re
from datetime import datetime

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import Schedule
from agentfolder.folder.files import Directory
from agentfolder.folder.formats import cron
from agentfolder.folder.formats.adam.names import is_skipped
from agentfolder.folder.formats.loader import report_empty_prompt
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument, read_document
from agentfolder.folder.syntax.text import is_blank

_TIMINGS = ("cron", "at", "after")
_CRON_LAYOUT = (cron.MINUTE, cron.HOUR, cron.DAY, cron.MONTH, cron.WEEKDAY_FROM_0)
_ZONE = re.compile(r"[A-Za-z0-9/_+-]{1,64}")
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?(Z|[-+]\d\d:\d\d)?", re.ASCII)
_DURATION = re.compile("".join(f"(?:([0-9]{{1,9}}){unit})?" for unit in "dhms"))
_UNIT_SECONDS = (86_400, 3_600, 60, 1)
_LONGEST_DAYS = 366


def read_schedules(context: LoadContext, directory: Directory, agent: str) -> tuple[Schedule, ...]:
    schedules = []
    for path, content in sorted(directory.walk()):
        if not path.endswith(".md") or any(map(is_skipped, path.split("/"))):
            continue
        file = context.at(directory.path_of(path))
        file.adam_may_differ(None, "early adam images run no schedule, and refuse one without cron")
        document = read_document(file, content)
        if document and (schedule := _schedule(document, path.removesuffix(".md"), agent)):
            schedules.append(schedule)
            file.defines(ContentKind.SCHEDULE, schedule.name)
    return tuple(schedules)


def _schedule(document: MarkdownDocument, name: str, agent: str) -> Schedule | None:
    fields, body = document.fields, document.body
    fields.warn_of_unknown((*_TIMINGS, "timezone", "agent"))
    if fields.word("agent") not in (None, agent) and agent:
        fields.error(FolderCode.NAME_MISMATCH, "agent", f"must be the root's name, {quoted(agent)}")
    if not body.text:
        fields.file.error(
            FolderCode.EMPTY_PROMPT, body.line, "the schedule's body is empty; write a prompt"
        )
    elif is_blank(body.text):
        report_empty_prompt(fields.file, body.line)
    timings = [key for key in _TIMINGS if key in fields]
    if not timings:
        fix = document.near_miss or 'add it, or "at" or "after" for a single run'
        fields.error(FolderCode.MISSING_KEY, "cron", f"is missing; {fix}")
    for key in timings[1:]:
        fields.error(
            FolderCode.INVALID_SCHEDULE, key, f'cannot stand beside "{timings[0]}"; keep one'
        )
    schedule = Schedule(
        name,
        body.text,
        cron=_cron(fields),
        at=_date_time(fields),
        after_seconds=_delay(fields),
        timezone=_zone(fields),
    )
    return schedule if schedule.cron or schedule.at or schedule.after_seconds else None


def _cron(fields: Fields) -> str | None:
    if (text := fields.text("cron")) is None:
        return None
    return cron.read_cron(fields, text, [_CRON_LAYOUT], either_day=True)


def _date_time(fields: Fields) -> str | None:
    if (text := fields.text("at")) is None:
        return None
    try:
        if _DATE_TIME.fullmatch(text := text.strip()) and datetime.fromisoformat(text):
            return text
    except ValueError:
        pass
    message = "is no date and time; write YYYY-MM-DDTHH:MM, with optional seconds and Z or offset"
    fields.error(FolderCode.INVALID_SCHEDULE, "at", message)
    return None


def _delay(fields: Fields) -> int | None:
    if (text := fields.text("after")) is None:
        return None
    counts = found.groups("0") if (found := _DURATION.fullmatch(text.strip())) else ()
    seconds = sum(int(count) * unit for count, unit in zip(counts, _UNIT_SECONDS, strict=False))
    if not 0 < seconds <= _LONGEST_DAYS * _UNIT_SECONDS[0]:
        message = f"must be a time such as 1h30m, above zero and at most {_LONGEST_DAYS} days"
        fields.error(FolderCode.INVALID_SCHEDULE, "after", message)
    return seconds


def _zone(fields: Fields) -> str:
    text = fields.text("timezone")
    zone = "UTC" if text is None else text.strip()
    if zone != "UTC" and not (_ZONE.fullmatch(zone) and _zone_exists(zone)):
        message = "is no IANA time zone; write one such as Europe/Berlin"
        fields.error(FolderCode.INVALID_SCHEDULE, "timezone", message)
    return zone


def _zone_exists(name: str) -> bool:
    from zoneinfo import ZoneInfo  # slow to import, and seldom needed

    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, ImportError, TypeError):
        return False
    # A system's zone directory also holds "localtime" and the like, which differ between hosts.
    return name[0].isupper()
