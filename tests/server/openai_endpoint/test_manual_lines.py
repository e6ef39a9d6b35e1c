"""The curl command of "Connect a client", word for word, gets an answer."""

import asyncio
import json
import os
import re
import shutil

import pytest

from tests.support.inputs.chart import ROOT
from tests.support.server.guarded_agents import token_of

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
async def test_curl(agent):
    [command] = re.findall(r"```sh\n(curl .*?)```", (ROOT / "docs/clients.md").read_text(), re.S)
    process = await asyncio.create_subprocess_shell(
        command.replace("http://127.0.0.1:8080/", agent.url),
        env={"PATH": os.environ["PATH"], "AGENTFOLDER_TOKEN": token_of("alice")},
        stdout=asyncio.subprocess.PIPE,
    )
    reply = json.loads((await process.communicate())[0])

    assert reply["choices"][0]["message"]["content"].endswith('You said "Hello".')
