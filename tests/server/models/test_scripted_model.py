import anthropic
import openai
import pytest

from agentfolder.server.conversation import Message, ToolSpec
from agentfolder.server.models import ModelError
from hack.scripted_model import Call, Say, in_turn
from tests.support.server.model_calls import HELLO

TOOLS = [ToolSpec(name=name, description="", parameters={}) for name in ("a", "b")]


def saying(*texts):
    return HELLO._replace(messages=[Message(role="user", text=text) for text in texts], tools=TOOLS)


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("Hi", 'I am a scripted model. My instructions begin "Be brief.". You said "Hi".'),
        ("/sleep 0.01\n/system", HELLO.system),
        ("/tools", "a\nb"),
        ("/history", "Earlier\n/history"),
    ],
)
async def test_directives_choose_the_answer(connect, prompt, answer):
    assert (await connect().complete(saying("Earlier", prompt))).message.text == answer


async def test_a_directive_can_fail_the_call(connect):
    with pytest.raises(ModelError, match="HTTP 403"):
        await connect().complete(saying("/status 403"))


async def test_each_call_directive_is_one_turn(connect):
    model, request = connect(), saying('/call a {"x": 1}\n/call b')
    while (message := (await model.complete(request)).message).tool_calls:
        [call] = message.tool_calls
        result = Message(role="tool", call_id=call.id, text=f"{call.name} got {call.arguments}")
        request.messages.extend([message, result])
    assert message.text == 'a got {"x": 1}\nb got {}'


def test_the_official_clients_read_it_streamed_or_not(server):
    server.script = in_turn(Say("Two words", [Call("a", {"x": 1})]))
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    with openai.OpenAI(api_key="key", base_url=server.url) as client:
        with client.chat.completions.stream(**request) as stream:
            completions = [stream.get_final_completion(), client.chat.completions.create(**request)]
        for message in (completion.choices[0].message for completion in completions):
            assert message.content == "Two words"
            assert message.tool_calls[0].function.arguments == '{"x": 1}'
    with anthropic.Anthropic(api_key="key", base_url=server.url.removesuffix("/v1")) as client:
        with client.messages.stream(**request) as stream:
            messages = [stream.get_final_message(), client.messages.create(**request)]
        for text, call in (message.content for message in messages):
            assert (text.text, call.input) == ("Two words", {"x": 1})
