"""An a3s folder's schedule fires in its pod, with no caller."""

import shutil

from tests.support.cli.command_line import EXAMPLES
from tests.support.e2e.node import eventually

SCHEDULE = """---
cron: "*/2 * * * * *"
---
/call write {"file_path": "summary.md", "content": "Nothing is open."}
"""


def test_the_schedule_writes_to_the_workspace(ns, tmp_path):
    folder = shutil.copytree(EXAMPLES / "a3s" / "folder", tmp_path / "folder")
    (folder / "schedules" / "morning-summary.md").write_text(SCHEDULE)
    ns.deploy_example("a3s", folder, storage=ns.volume())
    assert ns.wait("a3s")["status"]["folder"]["format"] == "a3s"

    summary = 'cat "$AGENT_WORKSPACE/summary.md" || true'
    assert eventually(lambda: ns.exec("a3s", "sh", "-c", summary)) == "Nothing is open."
    assert '"open"' in ns.ask(
        "a3s",
        '/call write {"file_path": "logbook.md", "content": "[open] Fix it"}\n/call count-open {}',
    )
