"""`chat NAME` through a real API server, to the real agent server."""

import asyncio
from urllib.parse import urlsplit

import pytest

from hack.scripted_model import Call, ScriptedModel, in_turn
from tests.support.cli.command_line import run
from tests.support.cli.example_manifests import FOLDERS
from tests.support.cluster.forwarding_kubelet import NODE, forwarding_kubelet
from tests.support.inputs.manifests import agent, key_ref, secret
from tests.support.server.agent_servers import OTHER_TOKEN, TOKEN, serve, server_environment


def chat(ns, *words, kubeconfig=None, **options):
    flags = ("-n", ns.name, "--kubeconfig", kubeconfig or ns.control_plane.kubeconfig)
    return run("chat", "desk", *words, *flags, **options)


def start_pod(ns, name, ready):
    template = ns.template()
    metadata, spec = template["metadata"] | {"name": name}, template["spec"] | {"nodeName": NODE}
    ns.create({"kind": "Pod", "metadata": metadata, "spec": spec})
    conditions = [{"type": "Ready", "status": str(ready)}]
    ns.patch("Pod", name, {"status": {"conditions": conditions}}, "status")


@pytest.fixture
def desk(ns):
    ns.apply(secret("callers", tokens=f" {TOKEN}, {OTHER_TOKEN}\n"))
    ns.apply(agent(a2a={"tokensSecretRef": key_ref("callers", "tokens")}))
    ns.finish_rollout()
    return ns


async def test_it_finds_the_token_and_a_ready_pod_and_answers_a_question(desk, tmp_path):
    start_pod(desk, "serving", ready=True)
    start_pod(desk, "starting", ready=False)
    script = in_turn(Call("ask_user", {"question": "Which colour?"}), "Painted it blue.")
    with ScriptedModel(script) as model:
        async with (
            serve(server_environment(FOLDERS["assistant"], model.url, tmp_path)) as server,
            forwarding_kubelet(desk.control_plane, urlsplit(server.url).port) as forwarded,
        ):
            result = await asyncio.to_thread(chat, desk, "Paint it", input="blue\n")
            refusal = await asyncio.to_thread(chat, desk, "Hi", "--token", "wrong", status=1)

    assert result.stdout == "Which colour?\nPainted it blue.\n"
    assert "blue" in model.requests[1].results[0]
    assert set(forwarded) == {("serving", 8080)}
    assert "refused the token" in refusal.stderr


async def test_a_pod_that_closes_at_once_ends_the_chat_with_the_cause(desk):
    async def refuse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    start_pod(desk, "serving", ready=True)
    server = await asyncio.start_server(refuse, "127.0.0.1", 0)
    async with forwarding_kubelet(desk.control_plane, server.sockets[0].getsockname()[1]):
        for _ in range(20):
            result = await asyncio.to_thread(chat, desk, "Hi", status=1)
            assert "refused the token" in result.stderr
        server.close()
        result = await asyncio.to_thread(chat, desk, "Hi", status=1)

    assert "connection refused in the pod" in result.stderr


def test_what_stands_in_the_way_is_explained(desk, tmp_path):
    assert (
        "has no ready pod; see why with agentfolder status desk"
        in chat(desk, "Hi", status=1).stderr
    )

    start_pod(desk, "serving", ready=True)
    desk.kubectl("create", "serviceaccount", "reader")
    desk.kubectl("create", "role", "reader", "--verb=get,list", "--resource=agents,pods")
    desk.kubectl(
        "create", "rolebinding", "a", "--role=reader", f"--serviceaccount={desk.name}:reader"
    )
    token = desk.kubectl("create", "token", "reader").stdout.strip()
    reader = {"kubeconfig": desk.control_plane.write_kubeconfig(tmp_path / "config", token)}
    assert "or give a token with --token" in chat(desk, "Hi", **reader, status=1).stderr
    assert "pods/portforward" in chat(desk, "Hi", "--token", "t", **reader, status=1).stderr

    desk.delete("Secret", "callers")
    assert 'Secret "callers" holds no token' in chat(desk, "Hi", status=1).stderr
