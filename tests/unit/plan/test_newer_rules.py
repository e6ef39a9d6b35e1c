"""A snapshot that has served goes on serving, even if a later release refuses its folder."""

from agentfolder.folder.files import Folder
from agentfolder.folder.report import Report
from agentfolder.plan.planning import fall_back
from agentfolder.plan.revisions.snapshot import take_snapshot
from agentfolder.plan.sources.data import SourceData
from tests.support.inputs.folder_reports import brief
from tests.support.inputs.manifests import agent
from tests.support.inputs.previews import check_snapshot, preview


def test_an_emptied_prompt_is_reported_while_its_snapshot_serves():
    folder = Folder({"instructions.md": b""})
    stored = take_snapshot("desk", folder, Report("a3s", "desk", folder.digest(), ()), "")
    plan = preview(agent(files={"instructions.md": ""})).plan
    assert plan.snapshot is None

    last_good = check_snapshot(plan.workload.agent, list(stored.configmaps))
    plan = fall_back(plan, last_good, SourceData({}))

    assert plan.snapshot == stored
    assert "error EmptyPrompt instructions.md" in brief(plan.findings)
