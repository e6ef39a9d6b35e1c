"""An event that the cache already has reaches kopf as a bookmark, and any other as it is."""

import json
from unittest.mock import AsyncMock

import pytest

from agentfolder.controller.caching import new_cache
from agentfolder.controller.kinds import SECRET
from agentfolder.controller.kube import watch_stream
from agentfolder.controller.kube.watch_stream import WatchStream


def secret(version, name="token", **more):
    metadata = {"namespace": "team", "name": name, "resourceVersion": str(version)}
    return {"metadata": more | metadata}


class Content:
    def __init__(self, *chunks):
        self._chunks = chunks

    async def iter_chunked(self, _):
        for chunk in self._chunks:
            yield chunk


async def delivered(line):
    cache = new_cache()
    cache.put(SECRET, secret(10))
    stream = WatchStream(Content(line[:9], line[9:] + b"\n"), SECRET, cache.knows)
    (event,) = [json.loads(each) async for each in stream.iter_chunked(1)]
    return event


@pytest.mark.parametrize(("kind", "version"), [("ADDED", 9), ("MODIFIED", 10)])
async def test_an_echo_leaves_only_the_version_to_resume_from(kind, version):
    event = await delivered(json.dumps({"type": kind, "object": secret(version)}).encode())

    assert event == {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": str(version)}}}


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("MODIFIED", secret(11)),
        ("MODIFIED", secret(11, labels={"resourceVersion": "10"})),
        ("ADDED", secret(9, name="other")),
        ("DELETED", secret(10)),
        ("BOOKMARK", {"metadata": {"resourceVersion": "12"}}),
        ("ERROR", {"code": 410, "metadata": {}}),
    ],
)
async def test_news_is_passed_on(kind, body):
    event = {"type": kind, "object": body}

    assert await delivered(json.dumps(event).encode()) == event


async def test_a_large_event_is_read_without_a_pause_for_each_of_its_pieces(monkeypatch):
    monkeypatch.setattr(watch_stream.asyncio, "sleep", pause := AsyncMock())
    monkeypatch.setattr(watch_stream, "_BUSY_SECONDS", 1e6)
    stream = WatchStream(Content(b"[", *[b"1,"] * 10, b"1]\n"), SECRET, new_cache().knows)

    assert len([line async for line in stream.iter_chunked(1)]) == pause.await_count == 1


@pytest.mark.parametrize("value", [b"[" * 5000 + b"]" * 5000, b'"\xff"'])
async def test_news_that_python_cannot_parse_is_made_parsable(value):
    line = json.dumps({"type": "ADDED", "object": secret(11, field="?")}).encode()

    event = await delivered(line.replace(b'"?"', value))

    assert event["object"]["metadata"]["resourceVersion"] == "11"
