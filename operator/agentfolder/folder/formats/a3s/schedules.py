"""The schedules of an a3s folder: UTC, with Sunday as weekday 1."""

import re

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import Schedule
from agentfolder.folder.files import Directory
from agentfolder.folder.formats import cron
from agentfolder.folder.formats.a3s.documents import documents_in
from agentfolder.folder.formats.loader import report_empty_prompt
from agentfolder.folder.messages import quoted
from agentfolder.folder.report import ContentKind
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.text import is_blank

_FIVE_FIELDS = (cron.MINUTE, cron.HOUR, cron.DAY, cron.MONTH, cron.WEEKDAY_FROM_1)
_LAYOUTS = [_FIVE_FIELDS, (cron.SECOND, *_FIVE_FIELDS), (cron.SECOND, *_FIVE_FIELDS, cron.YEAR)]
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * SUN",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_NUMBER_BUT_STEP = re.compile(r"(^|[-,])[0-9]")


def read_schedules(context: LoadContext, directory: Directory) -> tuple[Schedule, ...]:
    schedules, names = [], set()
    for stem, document in documents_in(context, directory):
        fields, body = document.fields, document.body
        name = (fields.text("name") or "").strip() or stem
        expression = fields.required_text("cron", 'write one such as "0 9 * * MON-FRI"')
        if fields.boolean("enabled") is False:
            continue
        if name in names:
            message = f"another enabled schedule is called {quoted(name)}; rename one"
            fields.file.error(FolderCode.DUPLICATE_NAME, fields.line("name"), message)
        names.add(name)
        if "timezone" in fields:
            message = "is ignored, as a3s schedules are in UTC; write the cron in UTC"
            fields.warn(FolderCode.SURPRISING_SCHEDULE, "timezone", message)
        if is_blank(body.text):
            report_empty_prompt(fields.file, body.line)
        if expression and (times := _cron(fields, _SHORTHANDS.get(expression, expression))):
            fields.file.defines(ContentKind.SCHEDULE, name)
            conversation = f"schedule:{name}"
            schedules.append(
                Schedule(
                    name, body.text.strip(), times, either_day=False, conversation=conversation
                )
            )
    return tuple(schedules)


def _cron(fields: Fields, expression: str) -> str | None:
    times = cron.read_cron(fields, expression, _LAYOUTS, either_day=False)
    if times and _NUMBER_BUT_STEP.search(expression.split()[:6][-1]):
        message = (
            "counts weekdays from 1 = Sunday, so 1-5 ends on Thursday; write names, as MON-FRI"
        )
        fields.warn(FolderCode.SURPRISING_SCHEDULE, "cron", message)
    return times
