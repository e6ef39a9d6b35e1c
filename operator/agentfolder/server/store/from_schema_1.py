"""Convert the rows of schema 1, where a run was one A2A task and a conversation one JSON list.

It writes the JSON of schema 2 itself, so that a later change of the events cannot change it.
"""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from sqlalchemy import Connection, Row, bindparam, text

from agentfolder.a2a_client.reply import USER, data_as_json
from agentfolder.typedefs import Json

BATCH_ROWS = 500
BATCH_BYTES = 4 << 20
_ROOT_TOOL_STEP = re.compile(r"(\d+)\.(\d+):tool")
# Each value is emptied once it is converted, so that SQLite uses its pages again.
_UPDATE_CONVERSATIONS = text(
    """UPDATE agentfolder_conversations SET old_messages = ''
    WHERE agent = :agent AND owner = :owner AND context_id IN :ids"""
).bindparams(bindparam("ids", expanding=True))
_UPDATE_RUNS = text(
    """UPDATE agentfolder_runs
    SET caller = 'token#' || owner, schedule = :schedule, event_count = :count, task = ''
    WHERE id IN :ids"""
).bindparams(bindparam("ids", expanding=True))

Rows = Sequence[Row[Any]]


def convert_rows(connection: Connection) -> None:
    for runs in _batches(connection, "agentfolder_runs", ("id",), "task"):
        _convert_runs(connection, runs)
    key = ("agent", "owner", "context_id")
    for conversations in _batches(connection, "agentfolder_conversations", key, "old_messages"):
        _convert_conversations(connection, conversations)


def _batches(connection: Connection, table: str, key: Sequence[str], large: str) -> Iterator[Rows]:
    """A table's rows, in batches that end once the column `large` has filled BATCH_BYTES."""
    columns, parameters = ", ".join(key), ", ".join(f":{name}" for name in key)
    following = f"FROM {table} WHERE ({columns}) > ({parameters}) ORDER BY {columns} LIMIT :most"
    length = "octet_length" if connection.dialect.name == "postgresql" else "length"
    measure, read = text(f"SELECT {length}({large}) {following}"), text(f"SELECT * {following}")
    last, most = dict.fromkeys(key, ""), BATCH_ROWS
    while sizes := connection.scalars(measure, {**last, "most": most}).all():
        most = bisect_left(list(accumulate(sizes)), BATCH_BYTES) + 1
        yield (rows := connection.execute(read, {**last, "most": most}).all())
        last, most = {name: getattr(rows[-1], name) for name in key}, min(2 * most, BATCH_ROWS)


def _insert(connection: Connection, table: str, rows: list[Json]) -> None:
    """Insert many rows, each database in its fast way: a starting pod has only minutes."""
    if connection.dialect.name == "postgresql":
        sql = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, :rows)"
        connection.execute(text(sql), {"rows": json.dumps(rows)})
    elif rows:
        sql = f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES (:{', :'.join(rows[0])})"
        connection.exec_driver_sql(sql, rows)


def _convert_conversations(connection: Connection, conversations: Rows) -> None:
    messages: list[Json] = []
    contexts = defaultdict(list)
    for row in conversations:
        key = {"agent": row.agent, "owner": row.owner, "context_id": row.context_id}
        contexts[row.agent, row.owner].append(row.context_id)
        messages += [
            key | {"position": position, "message": json.dumps(message)}
            for position, message in enumerate(json.loads(row.old_messages))
        ]
    for (agent, owner), ids in contexts.items():
        connection.execute(_UPDATE_CONVERSATIONS, {"agent": agent, "owner": owner, "ids": ids})
    _insert(connection, "agentfolder_messages", messages)


def _convert_runs(connection: Connection, runs: Rows) -> None:
    events: list[Json] = []
    alike = defaultdict(list)
    for run in runs:
        task = json.loads(run.task)
        converted = list(_events(task, run.state, _question_steps(connection, run)))
        alike[task.get("metadata", {}).get("schedule", ""), len(converted)].append(run.id)
        events += [
            {"run_id": run.id, "position": position, "kind": kind, "body": json.dumps(body)}
            for position, (kind, body) in enumerate(converted)
        ]
    for (schedule, count), ids in alike.items():
        connection.execute(_UPDATE_RUNS, {"schedule": schedule, "count": count, "ids": ids})
    _insert(connection, "agentfolder_events", events)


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
