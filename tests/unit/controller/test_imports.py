"""The operator imports only the parts of the Kubernetes client that it uses, and they log in."""

import json
import os
import subprocess
import sys

import certifi

PROGRAM = """
import asyncio, os, sys
import agentfolder.cli.commands.operator
from agentfolder.controller.kube.connection import connect
from kubernetes.aio.config import incluster_config

async def print_token():
    async with connect() as connection:
        print((await connection._configuration.get_api_key_with_prefix("BearerToken")).split()[1])

asyncio.run(print_token())
del os.environ["KUBECONFIG"]
os.environ |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "1"}
incluster_config.SERVICE_TOKEN_FILENAME, incluster_config.SERVICE_CERT_FILENAME = sys.argv[1:]
asyncio.run(print_token())
print(*{"kubernetes.config", "requests", "google.auth", "cryptography"} & sys.modules.keys())
from kubernetes import config
print(config.load_kube_config.__name__)
"""


def kubeconfig_with_plugin(token):
    version = {"apiVersion": "client.authentication.k8s.io/v1"}
    credential = version | {"kind": "ExecCredential", "status": {"token": token}}
    plugin = version | {"command": "echo", "args": [json.dumps(credential)]}
    return {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "it", "user": {"exec": plugin}}],
    }


def test_logins_need_no_other_part_and_those_are_imported_when_asked_for(tmp_path):
    (kubeconfig := tmp_path / "config").write_text(json.dumps(kubeconfig_with_plugin("plugin")))
    (token := tmp_path / "token").write_text("pod")

    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, token, certifi.where()],
        env=os.environ | {"KUBECONFIG": str(kubeconfig)},
        text=True,
    )

    assert output.splitlines() == ["plugin", "pod", "", "load_kube_config"]
