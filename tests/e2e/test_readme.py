"""The README's first example and "Your first agent", word for word, lead to an answer."""

import re

from tests.support.e2e.node import MODEL
from tests.support.inputs.chart import ROOT

README = (ROOT / "README.md").read_text()


def scripts_in(text):
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)


def test_the_first_example(ns, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    model = f"MODEL={MODEL['name']} MODEL_BASE_URL={MODEL['baseURL']}\n"
    output = ns.run_commands(tmp_path, model + scripts_in(README)[0])
    assert "word for word:\n\ntwo nights in Lyon for 310 euros" in output


def test_your_first_agent(ns, tmp_path):
    section = README.partition("## Your first agent")[2].split("\n## ")[0]
    # The first block installs the command line, which is here already.
    _install, *blocks = scripts_in(section)
    script = "".join(blocks).replace("https://llm.example.com/v1", MODEL["baseURL"])

    assert ns.run_commands(tmp_path, script).endswith('You said "Hello".\n')
    assert ns.exec("helper", "printenv", "MODEL_API_KEY") == "my-key\n"
