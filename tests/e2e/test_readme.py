"""The README's "Your first agent", word for word, leads to an answer."""

import re

from tests.support.e2e.node import MODEL
from tests.support.inputs.chart import ROOT

README = (ROOT / "README.md").read_text()


def test_your_first_agent(ns, tmp_path):
    section = README.partition("## Your first agent")[2].split("\n## ")[0]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    script = "".join(blocks).replace("https://llm.example.com/v1", MODEL["baseURL"])

    assert ns.run_commands(tmp_path, script).endswith('You said "Hello".\n')
    assert ns.exec("helper", "printenv", "MODEL_API_KEY") == "my-key\n"
