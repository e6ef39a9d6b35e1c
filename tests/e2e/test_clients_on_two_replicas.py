"""The openai and mcp clients hold a conversation through a Service, whichever pod answers."""

import asyncio
from functools import partial

import httpx
import httpx2
import openai
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from prometheus_client.parser import text_string_to_metric_families

from tests.support.e2e.node import NODE_ADDRESS, agent, eventually, instructions
from tests.support.inputs.manifests import key_ref, secret
from tests.support.mcp.endpoint_clients import ask
from tests.support.server.postgresql import started_postgresql

FIRST, SECOND = "/history one", "/history two"
# The Service chooses a pod for each connection, so each request gets a new one.
CONNECTIONS = {"limits": httpx2.Limits(max_keepalive_connections=0), "trust_env": False}


def over_openai(url, token):
    http = httpx2.Client(**CONNECTIONS)
    with openai.OpenAI(base_url=f"{url}v1", api_key=token, http_client=http) as client:
        messages = [{"role": "user", "content": FIRST}]
        [model] = client.models.list()
        complete = partial(client.chat.completions.create, model=model.id, messages=messages)
        answer = complete().choices[0].message.content
        messages += [{"role": "assistant", "content": answer}, {"role": "user", "content": SECOND}]
        return "".join(chunk.choices[0].delta.content or "" for chunk in complete(stream=True))


def over_mcp(url, token):
    async def converse():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, **CONNECTIONS)
        async with http, Client(streamable_http_client(f"{url}mcp", http_client=http)) as client:
            return (await ask(client, SECOND, await ask(client, FIRST)))["answer"]

    return asyncio.run(converse())


def model_calls_of(pod):
    text = httpx.get(f"http://{pod['status']['podIP']}:9090/metrics", trust_env=False).text
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    return sum(each.value for each in samples if each.name == "agentfolder_model_calls_total")


def test_the_second_turn_may_reach_the_other_pod(ns):
    with started_postgresql(NODE_ADDRESS) as database:
        spec = {
            "replicas": 2,
            "database": {"urlSecretRef": key_ref("database", "url")},
            "endpoints": {"mcp": True, "openai": True},
        }
        helper = agent("helper", {"files": instructions("You are good.")}, **spec)
        ns.apply(secret("database", url=database.url("postgres")), helper)
        ns.wait("helper")
        service, pods = ns.client("helper"), ns.pods("helper")

        def has_one_turn_on_each_pod(converse):
            before = [model_calls_of(pod) for pod in pods]
            assert converse(service.url, service.token) == f"{FIRST}\n{SECOND}"
            return [model_calls_of(pod) - 1 for pod in pods] == before

        assert len(pods) == 2
        for converse in (over_openai, over_mcp):
            eventually(partial(has_one_turn_on_each_pod, converse), interval=0.05)
