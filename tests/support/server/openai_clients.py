"""OpenAI's own client for an agent's /v1, and a proxy that loses replies."""

import asyncio
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx2
from openai import AsyncOpenAI

from tests.support.server.agent_servers import PATIENCE, TOKEN
from tests.support.server.loopback import pipe

OPENAI = {"endpoints": {"openai": True}}
BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nRetry-After-Ms: 1\r\nContent-Length: 0\r\n\r\n"


def openai_client(url, token=TOKEN, **options):
    """It retries as it does for its users."""
    limits = httpx2.Limits(max_keepalive_connections=0)
    http = httpx2.AsyncClient(limits=limits, trust_env=False, verify=False)
    options = {"timeout": PATIENCE, **options}
    return AsyncOpenAI(base_url=f"{url}v1", api_key=token, http_client=http, **options)


def turns(*contents):
    """A history in which the user and the assistant take turns."""
    roles = ("user", "assistant")
    return [{"role": roles[index % 2], "content": each} for index, each in enumerate(contents)]


async def complete(client, *contents, **fields):
    fields = {"model": "helper", "messages": turns(*contents), **fields}
    return await client.chat.completions.create(**fields)


async def say(client, *contents, stream=False, **fields):
    """The content of the reply to a history."""
    reply = await complete(client, *contents, stream=stream, **fields)
    return await streamed_text(reply) if stream else reply.choices[0].message.content


async def streamed_text(stream, field="content"):
    deltas = [choice.delta async for chunk in stream for choice in chunk.choices]
    return "".join(getattr(delta, field, None) or "" for delta in deltas)


async def read_until(stream, text):
    """Read a stream up to some content, and return all of that so far."""
    content = ""
    while text not in content:
        content += (await anext(stream)).choices[0].delta.content or ""
    return content


@asynccontextmanager
async def losing_first_reply(url, when, *, instead=BAD_GATEWAY):
    """The URL of a proxy that gives up on its first request, once `when(its reply)` returns."""
    requests = []

    async def relay(reader, writer):
        replies, upstream = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        requests.append(sending := asyncio.create_task(pipe(reader, upstream)))
        if len(requests) > 1:
            await asyncio.gather(sending, pipe(replies, writer))
            return
        await when(replies)
        upstream.close()
        writer.write(instead)
        writer.close()

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        yield f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}/"
        assert len(requests) > 1, "the client did not try again"
