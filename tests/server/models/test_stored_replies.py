"""What a provider wants back is stored in a form that other releases can read."""

import pytest

from agentfolder.server.conversation import Message, as_stored, from_stored
from hack.scripted_model import in_turn
from tests.support.server.model_calls import HELLO, anthropic_stream


@pytest.mark.parametrize("api", ["anthropic"])
async def test_the_stored_form(server, connect):
    thought = {"type": "thinking", "thinking": "Hmm.", "signature": "s"}
    server.script = in_turn(anthropic_stream(thought, {"type": "text", "text": "Yes."}))
    assert as_stored((await connect().complete(HELLO)).message) == (
        '{"role":"assistant","text":"Yes.","provider_data":{"version":1,"api":"anthropic",'
        '"model":"small","parts":[{"kind":"reasoning","reasoning":"Hmm.","signature":"s"},'
        '{"kind":"text","characters":4}]}}'
    )


def test_provider_data_of_a_later_version_is_left_out():
    stored = '{"role": "assistant", "text": "Yes.", "provider_data": {"version": 2, "parts": 1}}'
    assert from_stored(Message, stored) == Message(role="assistant", text="Yes.")
