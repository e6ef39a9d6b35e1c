"""`chat`, `runs` and `approve` by name, through a real API server to the real agent server."""

import asyncio
import base64
import json
from urllib.parse import urlsplit

import pytest

from hack.scripted_model import Call, ScriptedModel, in_turn
from tests.support.cli.command_line import INSTRUCTIONS, run, write_folder
from tests.support.cli.example_manifests import FOLDERS
from tests.support.cli.guarded_agent import ALICE, guarded_agent, writing
from tests.support.cluster.forwarding_kubelet import NODE, forwarding_kubelet
from tests.support.inputs.manifests import agent, key_ref, secret
from tests.support.server.agent_servers import OTHER_TOKEN, TOKEN, serve, server_environment


def command(ns, name, *words, kubeconfig=None, **options):
    flags = ("-n", ns.name, "--kubeconfig", kubeconfig or ns.control_plane.kubeconfig)
    return run(name, "desk", *words, *flags, **options)


def chat(ns, *words, **options):
    return command(ns, "chat", *words, **options)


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


@pytest.mark.parametrize("is_known", [True, False])
async def test_runs_and_approve_are_the_admins_if_the_server_knows_it(desk, tmp_path, is_known):
    start_pod(desk, "serving", ready=True)
    token = base64.b64decode(desk.get("Secret", "desk-fingerprint")["data"]["adminToken"]).decode()
    with ScriptedModel() as model:
        folder = write_folder(tmp_path / "agent", {"instructions.md": INSTRUCTIONS})
        environment = server_environment(folder, model.url, tmp_path)
        async with (
            guarded_agent(environment, tmp_path, admin=token if is_known else "other") as server,
            forwarding_kubelet(desk.control_plane, urlsplit(server.url).port),
        ):
            waiting = await server.send(writing("a.txt"))
            await asyncio.to_thread(chat, desk, "Hi")
            listed = await asyncio.to_thread(command, desk, "runs", "-o", "json")
            given = await asyncio.to_thread(command, desk, "runs", "--token", ALICE)
            await asyncio.to_thread(command, desk, "approve", waiting, status=0 if is_known else 1)

    callers = [each["caller"] for each in json.loads(listed.stdout)]
    assert callers == (["token#0", "alice"] if is_known else [None])
    assert ("only its runs are shown" in listed.stderr) != is_known
    assert [line.split()[0] for line in given.stdout.splitlines()] == ["RUN", waiting]
    assert server.written == (["a.txt"] if is_known else [])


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
