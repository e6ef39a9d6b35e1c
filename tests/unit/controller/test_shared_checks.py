"""Agents with the same files share one check, which is kept only while one of them needs it."""

import json
import weakref
from types import SimpleNamespace

import pytest

from agentfolder.controller import kinds
from agentfolder.controller.reconcile.checks import checker, results
from agentfolder.plan.checks import folder
from agentfolder.plan.sources import answers
from tests.support.cluster.memory_fleet import MemoryFleet
from tests.support.inputs.folder_cases import CASES, files_of
from tests.support.inputs.folder_reports import adam, markdown, report_of
from tests.support.inputs.manifests import agent, secret

NAMES = ["one", "two", "three"]
PROJECT = {"CLAUDE.md": "Answer."}
SERVER = {
    "mcp.json": json.dumps(
        {"mcpServers": {"docs": {"type": "http", "url": "https://docs.example/mcp"}}}
    )
}


@pytest.fixture
def fleet():
    return MemoryFleet()


@pytest.fixture
def loads(monkeypatch):
    calls, load = [], folder.load
    monkeypatch.setattr(folder, "load", lambda *a, **k: calls.append(k) or load(*a, **k))
    return calls


async def add_all(fleet, files, **spec):
    fleet.put_files("shared", files)
    for name in NAMES:
        fleet.add(name, "shared", **spec)
        await fleet.reconcile(name)


def with_variables(prefix, count, default="", frontmatter=""):
    server = {"command": "npx", "args": [f"${{{prefix}{n}{default}}}" for n in range(count)]}
    return adam(frontmatter) | {"mcp.json": json.dumps({"mcpServers": {"tool": server}})}


@pytest.mark.parametrize(
    "files", [adam(), adam(body="Long. " * 50_000), adam("tools: [typo]"), PROJECT]
)
async def test_one_check_serves_them_all(fleet, loads, files):
    await add_all(fleet, files)

    assert len(loads) == 1


async def test_inline_files_are_shared_too(fleet, loads):
    for name in NAMES:
        fleet.client.put(agent(name, folder={"files": adam()}))
        await fleet.reconcile(name)

    assert len(loads) == 1


async def test_each_keeps_its_own_name_and_snapshot(fleet):
    await add_all(fleet, PROJECT)

    assert [fleet.status_of(name)["folder"]["name"] for name in NAMES] == NAMES
    for name, deployment in zip(NAMES, fleet.objects(kinds.DEPLOYMENT), strict=True):
        assert f'"name": "{name}-' in json.dumps(deployment["spec"]["template"]["spec"]["volumes"])
        assert await fleet.reconcile(name) == fleet.client.reads == []


async def test_an_entry_is_compared_with_each_name(fleet):
    await add_all(fleet, PROJECT, folder={"entry": "two"})

    assert [fleet.status_of(name)["errors"] for name in NAMES] == [1, 0, 1]


async def test_a_plugin_without_a_name_is_checked_under_each(fleet, loads):
    plugin = {"commands/go.md": markdown("description: Go."), "hooks/hooks.json": '{"hooks": {}}'}
    await add_all(fleet, plugin, folder={"format": "claude-code"})

    assert [each["default_name"] for each in loads[1:]] == NAMES


async def test_format_digest_and_servers_stay_each_agents_own(fleet, loads):
    fleet.put_files("shared", adam() | SERVER)
    fleet.add("plain", "shared")
    fleet.add("digest", "shared", {"digest": f"sha256:{'0' * 64}"})
    fleet.add("servers", "shared", mcp={"servers": {"dogs": {"disabled": True}}})
    fleet.add("format", "shared", {"format": "ollie"})

    codes = {}
    for name in ("digest", "servers", "format", "plain"):
        await fleet.reconcile(name)
        codes[name] = {each["code"] for each in fleet.status_of(name)["findings"]}

    assert len(loads) == 2
    assert codes["digest"] - codes["plain"] == {"DigestMismatch"}
    assert codes["servers"] - codes["plain"] == {"UnknownServer"}
    assert (fleet.status_of("format")["errors"], fleet.status_of("plain")["errors"]) == (1, 0)


async def test_after_a_restart_their_last_good_snapshots_share_one(fleet, loads):
    await add_all(fleet, adam())
    fleet.put_files("shared", adam("tools: [typo]"))
    fleet.restart()
    loads.clear()

    for name in NAMES:
        await fleet.reconcile(name)

    assert [each["is_snapshot"] for each in loads] == [False, True]


async def test_a_result_goes_with_the_last_agent_that_needs_it(fleet):
    await add_all(fleet, adam(body="Unique words."))
    assert "Unique words." not in repr(fleet.kept_results)

    counts = []
    for name in NAMES:
        await fleet.remove(name)
        counts.append(len(fleet.kept_results))

    assert counts == [1, 1, 0]


async def test_bulky_results_are_evicted_and_made_again(fleet, monkeypatch):
    monkeypatch.setattr(results, "_BULKY_BYTES_IN_ALL", 700_000)
    for name in NAMES:
        fleet.put_files(name, with_variables(name, 400))
        fleet.add(name, name)
        await fleet.reconcile(name)

    assert len(fleet.kept_results) == 1
    assert await fleet.reconcile("one") == []
    assert fleet.status_of("one")["errors"] > 0


async def fall_back(fleet):
    """Serve a folder and then break it, so that a pass plans with it and with a snapshot."""
    fleet.put_files("files", with_variables("OLD", 100, default=":-x"))
    await fleet.serve(mcp={"allowStdio": True, "servers": {"tool": {"optional": False}}})
    served = fleet.status["findings"]
    fleet.put_files("files", with_variables("NEW", 100, frontmatter="tools: [typo]"))
    await fleet.reconcile()
    assert await fleet.reconcile() == []
    variables = [each for each in fleet.template["spec"]["containers"][0]["env"] if "value" in each]
    return served, fleet.status["findings"], fleet.mounted_snapshot, variables


async def test_a_pass_holds_one_oversized_result_at_a_time_and_decides_the_same(monkeypatch):
    expected = await fall_back(MemoryFleet())
    monkeypatch.setattr(results, "_BULKY_BYTES_IN_ALL", 20_000)
    monkeypatch.setattr(checker, "_ALLOWANCES", {0: 0, 1: 0, 2: None})
    made, held, load = [], [], folder.load

    def counting_load(*arguments, **options):
        report = load(*arguments, **options)
        held.append(sum(each() is not None for each in made))
        made.append(weakref.ref(report.requirements.default_variables))
        return report

    monkeypatch.setattr(folder, "load", counting_load)

    assert await fall_back(MemoryFleet()) == expected
    assert max(held) == 0


async def test_variables_that_a_secret_lacks_are_neither_all_listed_nor_hashed(fleet, monkeypatch):
    hashed, dumps = [], json.dumps
    fleet.client.put(secret("env", OTHER="value"))
    fleet.put_files("files", with_variables("LACKING", 300))
    fleet.edit_spec(mcp={"allowStdio": True}, envFrom=[{"secretRef": {"name": "env"}}])
    spy = SimpleNamespace(dumps=lambda *a, **k: hashed.append(dumps(*a, **k)) or hashed[-1])
    monkeypatch.setattr(answers, "json", spy)

    await fleet.reconcile()

    assert (fleet.ready["reason"], fleet.status["errors"]) == ("SecretNotFound", 101)
    assert 0 < max(map(len, hashed)) < 10_000


def test_a_format_says_so_if_its_result_depends_on_the_name():
    for case in CASES:
        files = files_of(case)
        if sum(map(len, files.values())) > 2000:
            continue
        one, two = (report_of(files, default_name=name) for name in ("one", "two"))
        nameless = [each._replace(name="", definition=None) for each in (one, two)]

        assert one.depends_on_name or nameless[0] == nameless[1], case["name"]
        assert one.name == two.name or (one.name, two.name) == ("one", "two"), case["name"]
