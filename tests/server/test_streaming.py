"""Text reaches a client while the model writes it."""

import asyncio

from agentfolder.server.runs.events import Chunk, Ended
from agentfolder.server.runs.run import Outcome
from hack.scripted_model import Blocked, Call, Endless, Say, in_turn
from tests.support.server.agent_servers import answer_of, message, serve, until


def shown(events):
    """The answer, as a client builds it."""
    text = ""
    for update in (event["artifactUpdate"] for event in events if "artifactUpdate" in event):
        text = (text if update.get("append") else "") + update["artifact"]["parts"][0]["text"]
    return text


async def read_until(stream, text):
    events = []
    while not shown(events).startswith(text):
        events.append(await anext(stream))
    return events


async def test_text_arrives_before_the_response_ends(environment, model):
    model.script = in_turn(Endless("and on "))
    async with serve(environment()) as agent:
        stream = agent.stream("SendStreamingMessage", message=message("Go"))
        events = await read_until(stream, "and on and on")
        await agent.call("CancelTask", id=events[0]["task"]["id"])
        last = [event async for event in stream][-1]
    assert last["statusUpdate"]["status"]["state"] == "TASK_STATE_CANCELED"


async def test_the_answer_replaces_what_was_said_before_a_tool_call(environment, model):
    final = Blocked("Here it is.")
    model.script = in_turn(Say("Let me look.", [Call("ui_catalog")]), final)
    async with serve(environment()) as agent:
        stream = agent.stream("SendStreamingMessage", message=message("Go"))
        events = await read_until(stream, "Let me look.")
        final.release()
        events += [event async for event in stream]

    assert shown(events) == "Here it is."
    assert events[-2]["artifactUpdate"]["lastChunk"]
    states = [
        event["statusUpdate"]["status"]["state"] for event in events if "statusUpdate" in event
    ]
    assert states == ["TASK_STATE_WORKING", "TASK_STATE_COMPLETED"]


async def test_a_late_subscriber_catches_up_and_wrong_chunks_are_corrected(environment):
    written, finish = asyncio.Event(), asyncio.Event()

    async def executor(run):
        run.stream(Chunk("A first", first=True))
        run.stream(Chunk(" attempt", first=False))
        written.set()
        await finish.wait()
        return Outcome(Ended(state="completed", answer="The retry's words"))

    async with serve(environment(), executor=executor) as agent:
        task = await agent.start("Go")
        await written.wait()
        stream = agent.stream("SubscribeToTask", id=task["id"])
        events = await read_until(stream, "A first attempt")
        finish.set()
        assert shown(events + [event async for event in stream]) == "The retry's words"


async def test_a_stream_ends_at_a_question(environment):
    ask = message('/call ask_user {"question": "Sure?"}')
    async with serve(environment()) as agent:
        events = [event async for event in agent.stream("SendStreamingMessage", message=ask)]
    status = events[-1]["statusUpdate"]["status"]
    assert status["state"] == "TASK_STATE_INPUT_REQUIRED"
    assert status["message"]["parts"] == [{"text": "Sure?"}]


async def test_a_run_goes_on_when_its_client_leaves(environment, model):
    model.script = in_turn(held := Blocked("Still here."))
    async with serve(environment()) as agent:
        stream = agent.stream("SendStreamingMessage", message=message("Go"))
        task = (await anext(stream))["task"]
        await until(held.reached.is_set)
        await stream.aclose()
        held.release()
        assert answer_of(await agent.settled(task)) == "Still here."
