"""The operator keeps few of a folder's findings, and its status is as if it had kept them all."""

import json

import pytest

from agentfolder.folder.findings import count_of, grouping_after
from agentfolder.plan.agent import OperatorSettings, resolve
from agentfolder.plan.checks.condensing import condensed
from agentfolder.plan.checks.folder import check_folder
from agentfolder.plan.planning import make_plan
from agentfolder.plan.reasons import as_warnings, first_error
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.status.agent_status import conditions_and_findings
from agentfolder.plan.status.conditions import ReasonAndMessage
from tests.support.cluster.memory_fleet import MemoryFleet
from tests.support.inputs.folder_reports import adam, markdown
from tests.support.inputs.manifests import agent

KEYS = "\n".join(f"key{number}: 1" for number in range(60))
UNKNOWN_TOOLS = f"description: A.\ntools: [{', '.join(f'x{n}' for n in range(60))}]"
WARNINGS = {f"subagents/a{n}.md": markdown(f"description: A.\n{KEYS}") for n in range(20)}
ERRORS = {f"subagents/z{n}.md": markdown(UNKNOWN_TOOLS) for n in range(20)}
CASES = {f"evals/c{n}/prompt.md": markdown(f"tags: [t{n % 2}]\n{KEYS}") for n in range(20)}
IDLE = {
    f".claude/agents/a{n}.md": markdown(f"name: a{n}\ndescription: A.\neffort: low\nmemory: user")
    for n in range(200)
}
TOOL = "kind: mcp\ntransport: streamable-http\nurl: https://tool.example\noauth: {}"
OAUTH = {f"tools/t{n}.md": markdown(f"name: t{n}\n{TOOL}") for n in range(200)}
SKIPPED = {".mcp.json": json.dumps({"mcpServers": {f"s{n}": {"type": "http"} for n in range(70)}})}


def status(manifest, problems):
    findings = [each.finding for each in problems]
    ready = ReasonAndMessage("Ready", str(first_error(problems)))
    return conditions_and_findings(manifest, findings, ready, None, 0, "2030-01-01T00:00:00Z")


@pytest.mark.parametrize(
    ("files", "spec"),
    [
        pytest.param(adam() | WARNINGS, {}, id="warnings"),
        pytest.param(adam() | WARNINGS | ERRORS, {}, id="errors behind warnings"),
        pytest.param(adam() | CASES, {}, id="cases that are not run"),
        pytest.param(adam() | CASES, {"tests": {"tags": ["t1"]}}, id="some are run"),
        pytest.param(
            {"instructions.md": "Answer.", "agent.acl": ""} | OAUTH, {}, id="of a runtime"
        ),
        pytest.param(
            {"CLAUDE.md": "Answer."} | IDLE | SKIPPED,
            {"mcp": {"servers": {"s65": {"disabled": True}}}},
            id="one is answered",
        ),
    ],
)
def test_the_status_is_the_same_and_a_check_that_groups_them_counts_the_same(files, spec):
    manifest = agent(folder={"files": files}, **spec)
    manifest["metadata"] |= {"namespace": "team", "uid": "uid", "generation": 1}
    resolved = resolve(manifest, OperatorSettings())
    folder = check_folder(resolved, {})

    whole, few = (make_plan(resolved, f, SourceData({})) for f in (folder, condensed(folder)))

    assert len(few.problems) < 200 < len(whole.problems)
    assert status(manifest, few.problems) == status(manifest, whole.problems)
    assert count_of(each.finding for each in as_warnings(few.problems)) == len(whole.problems)

    with grouping_after(10):
        grouped = check_folder(resolved, {})
    counted = status(manifest, make_plan(resolved, condensed(grouped), SourceData({})).problems)
    assert len(grouped.problems) < 4 * len(files)
    for total in ("errors", "warnings"):
        assert counted[total] == status(manifest, whole.problems)[total]


async def test_the_operator_keeps_only_those():
    fleet = MemoryFleet()
    fleet.put_files("files", adam() | WARNINGS | ERRORS)

    await fleet.reconcile()

    (kept,) = fleet.kept_results
    assert len(kept.report.findings) == len(kept.problems) == 104
    assert (fleet.status["errors"], fleet.status["warnings"]) == (1200, 1201)
