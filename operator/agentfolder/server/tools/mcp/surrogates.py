"""Replace the halves of surrogate pairs in JSON, for which the SDK refuses a whole message.

JavaScript writes one whenever it cuts a description or a result in the middle of an emoji.
"""

import re
from collections.abc import AsyncIterator

import httpx2

from agentfolder.server.outbound_http import filter_body
from agentfolder.server.tools.tool import MAX_MESSAGE_BYTES

# An escaped backslash and a whole pair come first, so that only a lone half is captured.
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))")
_ESCAPE_CHARACTERS = b"\\u0123456789abcdefABCDEF"


def without_lone_surrogates(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], text)


async def replace_in_response(response: httpx2.Response) -> None:
    """A hook for the HTTP client."""
    filter_body(response, _replaced)


async def _replaced(source: httpx2.Response) -> AsyncIterator[bytes]:
    held = bytearray()
    async for chunk in source.aiter_bytes():
        # The next chunk may complete an escape. An event ends in a line break, so none waits.
        ready = chunk.rstrip(_ESCAPE_CHARACTERS)
        if ready or len(held) > MAX_MESSAGE_BYTES:
            yield without_lone_surrogates(bytes(held + ready))
            held.clear()
        held += chunk[len(ready) :]
    yield without_lone_surrogates(bytes(held))
