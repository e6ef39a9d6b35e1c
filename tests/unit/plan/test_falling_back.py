"""During a bad edit, the current spec runs with the last good folder where it can."""

import pytest

from agentfolder.plan.planning import fall_back
from agentfolder.plan.rendering import render
from agentfolder.plan.sources.data import SourceData
from tests.support.inputs.manifests import BROKEN, agent, from_configmaps, instructions
from tests.support.inputs.previews import check_snapshot, preview

PLATFORM = [{"name": "GIBSON_URL", "value": "https://gibson.example.com"}]
PROGRAM = {"files": {"go.mod": "module a/count\nrequire github.com/zeroroot-ai/sdk v0.1.0\n"}}
BROKEN_PROGRAM = {"files": PROGRAM["files"] | {"../x": ""}}
PROMPT = {"files": {"instructions.md": instructions()}}
BROKEN_PROMPT = {"files": {"instructions.md": BROKEN}}


def running(folder, image):
    return agent(folder=folder, env=PLATFORM, runtime={"image": image})


def rendered_after(good, edited):
    stored = [body for body in preview(good).objects if body["kind"] == "ConfigMap"]
    plan = preview(edited).plan
    last_good = check_snapshot(plan.workload.agent, stored)
    return render(fall_back(plan, last_good, SourceData({})), {})


@pytest.mark.parametrize("good", [PROMPT, PROGRAM])
@pytest.mark.parametrize("bad", [from_configmaps("absent"), {"files": {"README": ""}}])
def test_a_bad_edit_of_the_folder_changes_no_object(good, bad):
    before = running(good, "a:1")
    assert rendered_after(before, running(bad, "a:1")) == list(preview(before).objects)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (PROMPT, BROKEN_PROGRAM),
        (PROMPT, from_configmaps("absent") | {"format": "gibson"}),
        (PROGRAM, BROKEN_PROMPT),
        (PROGRAM, from_configmaps("absent") | {"format": "adam"}),
    ],
)
def test_a_program_and_a_server_never_get_each_others_image(good, bad):
    assert rendered_after(running(good, "old:1"), running(bad, "new:1")) == []
