"""The operator imports only the parts of the Kubernetes client that it uses."""

import subprocess
import sys

PROGRAM = """
import sys, agentfolder.cli.commands.operator
print(*{"kubernetes.config", "requests", "google.auth", "cryptography"} & sys.modules.keys())
from kubernetes import config
print(config.load_kube_config.__name__)
"""


def test_the_other_parts_are_imported_only_when_asked_for():
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)

    assert output.splitlines() == ["", "load_kube_config"]
