"""What the task queue offers every way in: a file's content, and a limit on text."""

import pytest
from opentelemetry.trace import NoOpTracer

from agentfolder.api.guards import BudgetSpec
from agentfolder.server.attachments import AttachedFile, MessageLimits
from agentfolder.server.caller import Caller
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.broadcaster import RunBroadcaster
from agentfolder.server.runs.errors import MessageTooLargeError, RunNotFoundError
from agentfolder.server.runs.events import MessageReceived
from agentfolder.server.runs.requests import IncomingMessage
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.runs.timers.periodic import expire_runs
from agentfolder.server.runs.workers import RunServices
from agentfolder.server.store.database import execute, open_database
from agentfolder.server.telemetry import Telemetry
from tests.support.server.sample_files import png

ALICE, BOB, ROOT = Caller("a", "alice"), Caller("b", "bob"), Caller("r", "root", admin=True)


@pytest.fixture
async def queue(tmp_path):
    async with open_database(tmp_path / "runs.db", lock_seconds=0) as database:
        telemetry = Telemetry(NoOpTracer())
        services = RunServices("helper", database, RunBroadcaster(database), telemetry, None)
        rules = CallerRules("none", None, BudgetSpec(), 10)
        yield TaskQueue(services, rules, None, Redactor(), MessageLimits(10, 1000))


def incoming(text, *files):
    return IncomingMessage(MessageReceived(id="m", text=text), files=files)


async def test_a_file_is_given_to_those_who_see_its_run(queue):
    run = await queue.send(ALICE, incoming("", AttachedFile("a.jpg", "", png())))
    other = await queue.send(ALICE, incoming("Hello"))
    [file] = run.events[0].files

    for caller in (ALICE, ROOT):
        assert await queue.file(caller, run.row.id, file.id) == ("a.jpg", "image/png", png())
    for caller, run_id in ((BOB, run.row.id), (ALICE, other.row.id)):
        with pytest.raises(RunNotFoundError):
            await queue.file(caller, run_id, file.id)


@pytest.mark.parametrize("first_to_go", [0, 1])
async def test_a_file_stays_while_any_run_that_carried_it_does(queue, first_to_go):
    async def expire(run):
        sql = "UPDATE agentfolder_runs SET state = 'completed', updated_at = 1 WHERE id = :id"
        await queue.database.transact(lambda db: execute(db, sql, id=run.row.id).rowcount)
        await expire_runs(queue.database, "helper", days=1)

    image = AttachedFile("a.png", "image/png", png())
    runs = [await queue.send(ALICE, incoming(text, image)) for text in ("Look", "Again")]
    await expire(runs.pop(first_to_go))
    [left] = runs
    assert await queue.file(ALICE, left.row.id, left.events[0].files[0].id) == image

    await expire(left)
    for table in ("agentfolder_files", "agentfolder_file_runs"):
        sql = f"SELECT count(*) FROM {table}"
        assert await queue.database.transact(lambda db, sql=sql: execute(db, sql).scalar()) == 0


async def test_text_beyond_the_limit_is_refused(queue):
    with pytest.raises(MessageTooLargeError, match="12 bytes, and the limit is 10"):
        await queue.send(ALICE, incoming("é" * 6))
