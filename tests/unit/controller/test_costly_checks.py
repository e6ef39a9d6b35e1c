"""A costly check runs off the event loop, and Agents that wait for their own hold no worker."""

import asyncio
import threading
from contextlib import suppress

import pytest

from agentfolder.controller.reconcile.limiter import LimitReachedError
from agentfolder.plan.checks import folder
from tests.support.cluster.memory_cluster import DESK
from tests.support.cluster.memory_fleet import MemoryFleet
from tests.support.inputs.folder_reports import adam, markdown
from tests.support.inputs.manifests import agent

NAMES = [f"costly-{number}" for number in range(4)]
ALIASES = f"metadata: {{a: &a [{'1,' * 300}], b: [{'*a,' * 200}]}}"
SKILLS = {f"skills/s{n}/SKILL.md": markdown(f"name: s{n}\ndescription: A.") for n in range(510)}


@pytest.fixture
def release(monkeypatch):
    """Checks in threads do not end until it is set."""
    event, load = threading.Event(), folder.load

    def slow_load(*arguments, **options):
        report = load(*arguments, **options)
        if threading.current_thread() is not threading.main_thread():
            assert event.wait(60)
        return report

    monkeypatch.setattr(folder, "load", slow_load)
    yield event
    event.set()


@pytest.mark.parametrize(
    ("frontmatter", "more", "is_inline", "at_once"),
    [
        pytest.param("", {"notes.txt": "x" * 100_000}, False, 2, id="bytes"),
        pytest.param("", {"notes.txt": "x" * 100_000}, True, 2, id="folder.files"),
        pytest.param("", SKILLS, False, 2, id="files"),
        pytest.param(ALIASES, {}, False, 1, id="values of a tiny folder"),
    ],
)
async def test_a_small_edit_overtakes_them(release, frontmatter, more, is_inline, at_once):
    fleet = MemoryFleet()
    for name in NAMES:
        files = adam(frontmatter, body=name) | more
        fleet.put_files(name, files)
        fleet.add(name, name)
        if is_inline:
            fleet.client.put(agent(name, folder={"files": files}))
    passes = [asyncio.create_task(fleet.reconcile(name)) for name in NAMES]
    ending = asyncio.as_completed(passes, timeout=60)
    for _ in NAMES[at_once:]:
        with pytest.raises(LimitReachedError):
            await next(ending)

    assert "apply Deployment" in await fleet.reconcile()

    assert sum(not each.done() for each in passes) == at_once
    release.set()
    for running in ending:
        await running
    for woken in fleet.enqueued:
        with suppress(LimitReachedError):  # It is woken again for the next slot.
            await fleet.reconcile(woken.name)
    assert all("status" in fleet.client.objects[DESK._replace(name=name)] for name in NAMES)
