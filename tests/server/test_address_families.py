"""With the addresses that the operator gives it, the server answers at its pod's address."""

import errno
import socket
import subprocess
import sys

import pytest

from agentfolder.server.web.listener import ListenAddress, address_of, listen
from tests.support.cluster.control_plane import eventually
from tests.support.inputs.manifests import agent, env_of
from tests.support.inputs.previews import preview, the
from tests.support.server.agent_servers import instructions, server_environment, write_folder
from tests.support.server.pod_network import KINDS, pod_network


@pytest.mark.parametrize("kind", KINDS)
def test_probes_and_metrics_reach_it(kind, tmp_path):
    rendered = env_of(the("Deployment", preview(agent(runtime={"image": "pinned"}))))
    addresses = {name: rendered[name] for name in ("LISTEN_ADDR", "METRICS_ADDR")}
    folder = write_folder(tmp_path / "agent", {"instructions.md": instructions()})
    environment = server_environment(folder, "http://127.0.0.1:9/v1", tmp_path, **addresses)
    with pod_network(kind) as network:
        command = [*network.enter, sys.executable, "-m", "agentfolder", "serve"]
        with subprocess.Popen(command, env=environment) as server:
            try:
                eventually(lambda: server.poll() or network.answers(8080, "/readyz"), "the server")
                assert network.answers(9090, "/metrics")
            finally:
                server.kill()


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_a_kernel_without_ipv6_gets_an_ipv4_port(host, monkeypatch):
    """A namespace can lack IPv6 addresses, but only a kernel can refuse the socket."""

    class OnlyIPv4(socket.socket):
        def __init__(self, family, *arguments):
            if family == socket.AF_INET6:
                raise OSError(errno.EAFNOSUPPORT, "Address family not supported by protocol")
            super().__init__(family, *arguments)

    monkeypatch.setattr(socket, "socket", OnlyIPv4)
    with listen(ListenAddress(host, 0), "LISTEN_ADDR") as port:
        assert address_of(port).host == "0.0.0.0"
