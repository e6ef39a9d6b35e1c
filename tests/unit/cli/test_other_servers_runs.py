"""`runs` and `approve` against replies that the built-in server gives rarely or never."""

import json

import pytest

from tests.support.cli.command_line import run
from tests.support.cli.scripted_agent import result, scripted_agent, task, waiting_task


def test_pages_are_read_up_to_the_limit():
    pages = [
        result(
            {
                "tasks": [task("COMPLETED", id=id) for id in ids],
                "nextPageToken": ids,
                "totalSize": 9,
            }
        )
        for ids in ("ab", "cd")
    ]
    with scripted_agent(*pages) as agent:
        listed = run("runs", agent.url, "--limit", 3, "-o", "json")
    assert [each["id"] for each in json.loads(listed.stdout)] == ["a", "b", "c"]
    assert agent.requests[1]["params"] == {"historyLength": 0, "pageSize": 1, "pageToken": "ab"}
    assert "the newest 3 of 9 runs" in listed.stderr


def test_metadata_of_another_meaning_is_left_out():
    odd = task("COMPLETED", tokens={"in": 1}, cost="free", caller=7, steps=["plan", {"id": 1}])
    odd["status"]["timestamp"] = "yesterday"
    with scripted_agent(result({"tasks": [odd]})) as agent:
        row = run("runs", agent.url).stdout.splitlines()[1]
    assert row.split() == ["t1", "-", "completed", "-", "-", "-", "-"]


def test_a_reply_of_another_shape_is_explained():
    with scripted_agent(result({"tasks": ["one"]})) as agent:
        assert "not in the form of A2A" in run("runs", agent.url, status=1).stderr


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ([{"task": waiting_task(id="a2")}], "your decision had no effect"),
        ([], "The decision may have arrived"),
        ((504, {}, ""), "The decision may have arrived"),
    ],
)
def test_a_decision_that_was_not_acknowledged_is_a_failure(reply, cause):
    with scripted_agent(result(waiting_task()), reply) as agent:
        failed = run("approve", agent.url, "t1", status=1)
    assert cause in failed.stderr and "Approved" not in failed.output
    [_, answer] = agent.requests
    assert answer["params"]["message"]["parts"] == [
        {"data": {"approval": {"id": "a1", "approved": True}}}
    ]


def test_a_notice_is_shown_with_the_call():
    waiting = waiting_task()
    waiting["status"]["message"]["parts"][-1]["data"]["approval"]["notice"] = "It may have run."
    with scripted_agent(result(waiting)) as agent:
        assert run("runs", agent.url, "t1").stdout.endswith("with:\n  {}\nIt may have run.\n")


def test_a_decision_stands_when_the_stream_ends_early():
    with scripted_agent(result(waiting_task()), [{"task": task("WORKING")}]) as agent:
        assert run("approve", agent.url, "t1").stdout.endswith("Approved.\nThe run goes on.\n")
