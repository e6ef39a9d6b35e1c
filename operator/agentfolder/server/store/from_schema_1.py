"""Convert the rows of schema 1, where a run was one A2A task and a conversation one JSON list.

It writes the JSON of schema 2 itself, so that a later change of the events cannot change it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, Row, text

from agentfolder.a2a_client.reply import USER, data_as_json
from agentfolder.typedefs import Json

BATCH = 200
_ROOT_TOOL_STEP = re.compile(r"(\d+)\.(\d+):tool")
_WRITE_EVENT = "INSERT INTO agentfolder_events VALUES (:id, :position, :kind, :body)"
_WRITE_RUN = """UPDATE agentfolder_runs
    SET caller = 'token#' || owner, schedule = :schedule, event_count = :count, task = ''
    WHERE id = :id"""
_WRITE_MESSAGE = """INSERT INTO agentfolder_messages
    VALUES (:agent, :owner, :context_id, :position, :message)"""


def convert_rows(connection: Connection) -> None:
    for runs in _batches(connection, "agentfolder_runs", ("id",)):
        _convert_runs(connection, runs)
    key = ("agent", "owner", "context_id")
    for conversations in _batches(connection, "agentfolder_conversations", key):
        messages = [
            {name: getattr(row, name) for name in key} | {"position": n, "message": json.dumps(m)}
            for row in conversations
            for n, m in enumerate(json.loads(row.old_messages))
        ]
        if messages:
            connection.execute(text(_WRITE_MESSAGE), messages)


def _batches(connection: Connection, table: str, key: Sequence[str]) -> Iterator[list[Row[Any]]]:
    columns, parameters = ", ".join(key), ", ".join(f":{name}" for name in key)
    sql = f"""SELECT * FROM {table} WHERE ({columns}) > ({parameters})
        ORDER BY {columns} LIMIT {BATCH}"""
    last = dict.fromkeys(key, "")
    while rows := list(connection.execute(text(sql), last)):
        yield rows
        last = {name: getattr(rows[-1], name) for name in key}


def _convert_runs(connection: Connection, runs: Sequence[Row[Any]]) -> None:
    changes, events = [], []
    for run in runs:
        task = json.loads(run.task)
        converted = list(_events(task, run.state, _question_steps(connection, run)))
        schedule = task.get("metadata", {}).get("schedule", "")
        changes.append({"id": run.id, "schedule": schedule, "count": len(converted)})
        events += [
            {"id": run.id, "position": position, "kind": kind, "body": json.dumps(body)}
            for position, (kind, body) in enumerate(converted)
        ]
    connection.execute(text(_WRITE_RUN), changes)
    connection.execute(text(_WRITE_EVENT), events)


def _has_ended(state: str) -> bool:
    return state not in ("submitted", "working", "input_required")


def _question_steps(connection: Connection, run: Row[Any]) -> Iterator[str]:
    """The steps that asked the user, in order. Schema 1 gave the nth answer to the nth of them."""
    if _has_ended(run.state):
        return iter(())
    sql = text("SELECT name, result FROM agentfolder_journal WHERE run_id = :id")
    asked = [
        (int(found[1]), int(found[2]), name)
        for name, result in connection.execute(sql, {"id": run.id})
        if (found := _ROOT_TOOL_STEP.fullmatch(name)) and json.loads(result).get("question")
    ]
    return (name for *_, name in sorted(asked))


def _events(task: Json, state: str, question_steps: Iterator[str]) -> Iterator[tuple[str, Json]]:
    metadata = task.get("metadata", {})
    artifacts = {artifact["artifactId"]: artifact for artifact in task.get("artifacts", [])}
    answer = artifacts.pop("answer", None)
    used = {"tokens": int(metadata.get("tokens", 0)), "cost": metadata.get("cost", 0)}
    yield "usage", used | {"files_read": metadata.get("filesRead", [])}
    for key, artifact in artifacts.items():
        yield "attachment", {"id": key, "name": artifact["name"], "content": artifact["parts"][0]}
    yield from _history(task["history"], state == "input_required", question_steps)
    if _has_ended(state):
        ended = {"state": state, "error": metadata.get("error", "")}
        if message := task.get("status", {}).get("message"):
            ended |= {"id": message["messageId"], "message": _text(message)}
        yield "end", ended | ({"answer": _text(answer)} if answer else {})


def _history(
    history: list[Json], is_waiting: bool, question_steps: Iterator[str]
) -> Iterator[tuple[str, Json]]:
    question = ""
    for message, following in pairwise([*history, {"role": USER if is_waiting else ""}]):
        body = {"id": message["messageId"], "text": _text(message)}
        if message["role"] == USER:
            kept = message.keys() - {"messageId", "role", "taskId", "contextId", "metadata"}
            sent = {"metadata": message.get("metadata", {}), "sent": {k: message[k] for k in kept}}
            yield "message", body | sent | {"answers": question}
        elif following["role"] == USER:
            question = message["messageId"]
            yield "question", body | {"step": next(question_steps, "")}
        else:
            yield "text", body


def _text(holder: Json) -> str:
    parts = holder.get("parts", [])
    return "\n".join(data_as_json(p["data"]) if "data" in p else p.get("text", "") for p in parts)
