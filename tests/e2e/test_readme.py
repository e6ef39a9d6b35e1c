"""The README's "Your first agent", word for word, leads from `init` to an answer."""

import os
import re
import shutil

from tests.support.e2e.node import MODEL, shell
from tests.support.inputs.chart import ROOT


def test_your_first_agent(ns, tmp_path):
    section = (ROOT / "README.md").read_text().partition("## Your first agent")[2].split("\n## ")[0]
    # The first block installs the command line, which is here already.
    _install, *blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    script = "".join(blocks).replace("https://llm.example.com/v1", MODEL["baseURL"])

    kubeconfig = shutil.copy(os.environ["KUBECONFIG"], tmp_path)
    in_namespace = ("env", "-C", tmp_path, f"KUBECONFIG={kubeconfig}")
    shell(*in_namespace, "kubectl", "config", "set-context", "--current", f"--namespace={ns.name}")
    output = shell(*in_namespace, "bash", "-euo", "pipefail", "-c", script).stdout

    assert output.endswith('You said "Hello".\n')
    assert ns.exec("helper", "printenv", "MODEL_API_KEY") == "my-key\n"
