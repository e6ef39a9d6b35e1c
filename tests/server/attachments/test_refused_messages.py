"""A message whose files cannot be taken is refused whole, with the cause."""

from types import SimpleNamespace

import pytest

from tests.support.server.agent_servers import RpcError, answer_of, message, serve, state_of
from tests.support.server.guarded_agents import ASK, guarded_agent
from tests.support.server.sample_files import parts, png


async def refusal(agent, sent, **fields):
    with pytest.raises(RpcError) as caught:
        await agent.send("", parts=sent, **fields)
    return caught.value.code, str(caught.value)


async def test_each_limit_is_named(environment, model):
    limits = {"A2A_MAX_REQUEST_BYTES": 2000, "MAX_ATTACHMENT_BYTES": 9000}
    refused = [
        (parts("Hi", {"a": b"a" * 5000, "b": b"b" * 4001}), '"b" is too large'),
        (parts("Hi", {f"n{n}": b"text" for n in range(11)}), '"n10" is one file too many'),
        (parts("Hi", {"good": png(), "blank": b""}), '"blank" is empty'),
        ([{"url": model.url, "filename": "a.png"}], "fetches no file from its address"),
    ]
    too_large = [
        parts("x" * 2000, {}),
        parts("x" * 2000, {"a": b"a"}),
        parts("", {"a": b"a" * 20_000}),
    ]

    async with serve(environment(**limits)) as agent:
        for sent, cause in refused:
            code, text = await refusal(agent, sent)
            assert (code, cause in text) == (-32005, True), text
        for sent in too_large:
            params = {"message": message("", parts=sent)}
            response = await agent.http.post("", json={"method": "SendMessage", "params": params})
            assert response.status_code == 413
            assert "9,000 bytes together (MAX_ATTACHMENT_BYTES)" in response.text
        assert (await agent.tasks(), model.requests) == ([], [])
        assert answer_of(await agent.send("", parts=parts("Hi", {"a": b"a" * 9000})))


async def test_the_room_for_files_is_not_parsed_as_small_values(environment, monkeypatch):
    parsed = []
    monkeypatch.setattr("starlette.requests.json", SimpleNamespace(loads=parsed.append))
    async with serve(environment(A2A_MAX_REQUEST_BYTES=2000)) as agent:
        response = await agent.http.post("", json=[{}] * 2000)

    assert (response.status_code, parsed) == (413, [])


async def test_a_limit_of_0_turns_attachments_off(environment):
    async with serve(environment(MAX_ATTACHMENT_BYTES=0)) as agent:
        assert "takes no files" in (await refusal(agent, parts("Hi", {"a.txt": b"a"})))[1]
        card = (await agent.http.get(".well-known/agent-card.json")).json()
    assert card["defaultInputModes"] == ["text/plain"]


async def test_a_file_answers_no_approval(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        task = await agent.alice.send('/call ledger__note {"text": "paid"}')
        for text in ("", "yes"):
            _, cause = await refusal(agent.alice, parts(text, {"yes": b"yes"}), taskId=task["id"])
            assert "waits for an approval" in cause
        assert state_of(await agent.alice.get(task)) == "INPUT_REQUIRED"
