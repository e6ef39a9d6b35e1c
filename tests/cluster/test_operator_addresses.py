"""With the chart's --listen, the operator answers at its pod's address in either family."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from tests.support.cluster.control_plane import eventually
from tests.support.inputs.chart import render, the
from tests.support.inputs.manifests import agent, env_of, key_ref, secret
from tests.support.server.pod_network import KINDS, pod_network

# Copies connections from one address to another. A path is a Unix socket, which crosses namespaces.
RELAY = """
import asyncio, sys

async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()

async def main(source, target):
    async def relay(reader, writer):
        unix = len(target) == 1
        far = await (asyncio.open_unix_connection if unix else asyncio.open_connection)(*target)
        await asyncio.gather(copy(reader, far[1]), copy(far[0], writer), return_exceptions=True)

    start = asyncio.start_unix_server if len(source) == 1 else asyncio.start_server
    server = await start(relay, *source)
    print(flush=True)
    await server.serve_forever()

asyncio.run(main(*(each.split() for each in sys.argv[1:])))
"""


@contextmanager
def running(*command, **options):
    """Until the block ends, which begins at the command's first line of output."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()


@pytest.mark.parametrize("kind", KINDS)
def test_it_reaches_the_api_server_and_answers_probes(
    kind, unwatched, operator_kubeconfig, tmp_path
):
    (container,) = the("Deployment", render())["spec"]["template"]["spec"]["containers"]
    (listen,) = (each for each in container["args"] if each.startswith("--listen"))
    api_port = unwatched.control_plane.server.rpartition(":")[2]
    relay, python = (sys.executable, "-c", RELAY), (sys.executable, "-m", "agentfolder")
    with pod_network(kind) as network:
        config = yaml.safe_load(operator_kubeconfig.read_text())
        address = {"server": f"https://{network.host}:6443", "tls-server-name": "127.0.0.1"}
        config["clusters"][0]["cluster"] |= address
        (tmp_path / "config").write_text(json.dumps(config))
        environment = os.environ | {"KUBECONFIG": str(tmp_path / "config")}
        environment["KUBERNETES_SERVICE_HOST"] = host = network.host.strip("[]")
        with (
            running(*relay, "api", f"127.0.0.1 {api_port}", cwd=tmp_path),
            running(*network.enter, *relay, f"{host} 6443", "api", cwd=tmp_path),
            running(*network.enter, *python, "operator", listen, env=environment),
        ):
            eventually(lambda: network.answers(8080, "/readyz"), "the operator")
            assert network.answers(8080, "/metrics")

            database = {"urlSecretRef": key_ref("db", "uri")}
            adam = agent(runtime={"type": "adam"}, database=database)
            unwatched.apply(secret("db", uri="postgresql://db/runs"), adam)

            everywhere = "[::]" if kind == "ipv6-only" else "0.0.0.0"
            assert env_of(unwatched.wait("Deployment"))["LISTEN_ADDR"] == f"{everywhere}:8080"
