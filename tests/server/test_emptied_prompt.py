"""The server refuses an emptied prompt, but for a snapshot that an earlier operator accepted."""

from pathlib import Path

import pytest

from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError

EMPTIED = {"instructions.md": ""}


def test_a_pod_starts_on_its_snapshot(environment, caplog):
    assert prepare(environment(EMPTIED, AGENT_FORMAT="a3s")).definition.name == "agent"
    assert any("the prompt is empty" in getattr(r, "warning", "") for r in caplog.records)


def test_any_other_folder_is_refused(environment):
    named = environment(EMPTIED, AGENT_FORMAT="a3s")
    for arguments in (
        (environment(EMPTIED),),
        (named, ServeArguments(Path(named["ADAM_AGENT_DIR"]))),
    ):
        with pytest.raises(StartupError) as failure:
            prepare(*arguments)
        assert [finding.code for finding in failure.value.findings] == ["EmptyPrompt"]
