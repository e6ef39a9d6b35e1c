"""What `show` draws reaches the client as an artifact."""

import json

from tests.support.server.agent_servers import answer_of, serve

CATALOG = {"catalogId": "basic", "components": {"Text": {}}}
SCREEN = {"a2uiClientCapabilities": {"inlineCatalogs": [CATALOG]}}


def show(value):
    return f'/call show {{"blocks": [{{"component": "Text", "text": {value}}}]}}'


async def test_a_screen_is_stored_once_however_often_the_run_is_replayed(environment):
    prompt = show('"Tea"') + '\n/call ask_user {"question": "Good?"}'
    async with serve(environment()) as agent:
        parked = await agent.send(prompt, metadata=SCREEN)
        task = await agent.send("yes", taskId=parked["id"])

    assert [artifact["name"] for artifact in task["artifacts"]] == ["ui", "answer"]
    (part,) = parked["artifacts"][0]["parts"]
    assert part["mediaType"] == "application/a2ui+json"
    assert '"Tea"' in json.dumps(part["data"])


async def test_data_that_cannot_be_sent_is_an_error_for_the_model(environment):
    async with serve(environment()) as agent:
        for value in ("[" * 60 + "]" * 60, "9" * 400):
            task = await agent.send(show(value), metadata=SCREEN)
            assert answer_of(task).startswith("Nothing was shown")
