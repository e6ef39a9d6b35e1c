"""The operator's view of `mcp.servers`: requirements follow it, and pods get it as `--values`."""

import pytest

from agentfolder.plan.planning import fall_back
from agentfolder.plan.rendering import render
from agentfolder.plan.server_values import values_in
from agentfolder.plan.sources.data import SourceData
from tests.support.inputs.folder_reports import brief
from tests.support.inputs.manifests import (
    BROKEN,
    NEEDS_TOKEN,
    agent,
    from_secret,
    instructions,
    key_ref,
    mcp_json,
    secret,
)
from tests.support.inputs.previews import check_snapshot, errors, preview, the

PROCESS = mcp_json(command="docker", env={"KEY": "${DOCS_KEY}"})
REMOTE = mcp_json(type="http", url="https://mcp.example.com/mcp")
URL = "https://other.example.com/mcp"
BEARER = {"Authorization": "Bearer ${MY_TOKEN}"}
FIELD = "spec.mcp.servers.docs"
ADAM = {"runtime": {"type": "adam"}, "database": {"urlSecretRef": key_ref("db", "url")}}


def desk(mcp_file, docs, mcp=(), files=(), **spec):
    mcp = {"servers": {"docs": docs}, **dict(mcp)}
    return agent(files={"mcp.json": mcp_file, **dict(files)}, mcp=mcp, storage={}, **spec)


def found(*manifests, **profile):
    return brief(preview(*manifests, **profile).findings)


def sent_to_pods(result):
    return values_in(the("Deployment", result)["spec"]["template"]).get("mcp")


@pytest.mark.parametrize("docs", [{"disabled": True}, {"url": URL}])
@pytest.mark.parametrize("mcp", [{}, {"allowStdio": True}])
def test_a_process_that_is_not_started_needs_no_permission_variable_or_launcher(docs, mcp):
    result = preview(desk(PROCESS, docs, mcp))
    assert (result.findings, sent_to_pods(result)) == ((), {"servers": {"docs": docs}})


def test_a_subagents_server_of_that_name_is_changed_too():
    files = {
        "subagents/clerk/instructions.md": instructions(name="clerk"),
        "subagents/clerk/mcp.json": PROCESS,
    }
    assert found(desk(NEEDS_TOKEN, {"disabled": True}, files=files)) == []


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://docs.tools.svc/mcp", ["PermissionMissing"]),
        ("http://127.0.0.1:9000/mcp", []),
        ("https://${HOST}/mcp", ["PermissionMissing", "VariableMissing"]),
        ("docs.example.com", ["InvalidUrl"]),
    ],
)
def test_an_address_follows_the_rules_for_a_folders(url, expected):
    assert found(desk(REMOTE, {"url": url})) == [f"error {code} {FIELD}.url" for code in expected]


def test_a_headers_variable_is_checked_and_replaces_the_folders():
    docs = {"headers": {"authorization": BEARER["Authorization"]}}
    assert found(desk(NEEDS_TOKEN, docs)) == [f"error VariableMissing {FIELD}.headers"]
    manifest = desk(NEEDS_TOKEN, docs, env=[from_secret("MY_TOKEN", "docs", "token")])
    assert found(manifest, secret("docs", token="t0ken")) == []
    assert found(manifest, secret("docs", token=" ")) == [f"error VariableEmpty {FIELD}.headers"]


@pytest.mark.parametrize(
    ("docs", "expected"),
    [
        ({"url": "https://MCP.example.com/v2"}, ["error VariableMissing mcp.json:7"]),
        ({"url": "https://mcp.example.com:444/mcp"}, [f"warning ServerHeadersDropped {FIELD}.url"]),
        ({"url": URL}, [f"warning ServerHeadersDropped {FIELD}.url"]),
        ({"url": URL, "headers": {}}, []),
    ],
)
def test_the_folders_headers_go_only_to_the_folders_host(docs, expected):
    assert found(desk(NEEDS_TOKEN, docs)) == expected


def test_optional_decides_whether_a_missing_variable_is_an_error():
    assert found(desk(NEEDS_TOKEN, {"optional": True})) == ["warning VariableMissing mcp.json:7"]
    lenient = mcp_json(type="http", url=URL, headers=BEARER, optional=True)
    assert found(desk(lenient, {"optional": False})) == ["error VariableMissing mcp.json:7"]


@pytest.mark.parametrize(
    "docs",
    [
        {"headers": {"Authorization": "Bearer kiwi-4471"}},
        {"headers": {"X-Api-Key": "kiwi-4471"}, "disabled": True},
        {"url": f"{URL}?token=kiwi-4471"},
    ],
)
def test_a_literal_credential_is_a_warning_that_does_not_repeat_it(docs):
    [finding] = preview(desk(REMOTE, docs)).findings
    assert (finding.severity, finding.code) == ("warning", "SecretInFile")
    assert "kiwi" not in str(finding)


def test_headers_for_a_process_are_not_dropped_silently():
    manifest = desk(mcp_json(command="python"), {"headers": BEARER}, {"allowStdio": True})
    assert found(manifest) == [f"warning MisplacedKey {FIELD}.headers"]


def test_a_name_that_matches_no_server_is_a_warning_unless_it_is_the_profiles():
    files, servers = {"mcp.json": REMOTE}, {"servers": {"doks": {"disabled": True}}}
    [finding] = preview(agent(files=files, mcp=servers, storage={})).findings
    assert (finding.code, finding.path) == ("UnknownServer", "spec.mcp.servers.doks")
    assert finding.message.endswith('did you mean "docs"?')

    plain = agent(files=files, storage={})
    with_default = preview(plain, defaults={"mcp": servers})
    assert (with_default.findings, with_default.objects) == ((), preview(plain).objects)


def test_an_agents_entry_is_laid_over_the_profiles():
    default = {"url": URL, "headers": {"X-Team": "all", "X-Site": "eu"}}
    manifest = desk(REMOTE, {"headers": {"x-team": "mine"}})
    result = preview(manifest, defaults={"mcp": {"servers": {"docs": default}}})
    merged = {"url": URL, "headers": {"x-team": "mine", "X-Site": "eu"}}
    assert sent_to_pods(result) == {"servers": {"docs": merged}}


@pytest.mark.parametrize(
    ("lock", "expected"),
    [
        ("mcp.servers", ["FieldLocked"]),
        ("mcp.servers.docs", ["FieldLocked"]),
        ("mcp.servers.docs.url", ["FieldLocked"]),
        ("mcp.servers.docs.headers", []),
        ("mcp.servers.other", []),
    ],
)
def test_a_profile_can_lock_all_servers_one_server_or_one_field(lock, expected):
    assert errors(preview(desk(REMOTE, {"url": URL}), limits={"locked": [lock]})) == expected


def test_a_misspelt_field_of_an_entry_is_named():
    [finding] = preview(desk(REMOTE, {"disable": True})).findings
    assert finding.message == 'unknown field; did you mean "disabled"?'


def test_other_programs_refuse_the_field_and_ignore_a_profiles_default():
    off = {"servers": {"docs": {"disabled": True}}}
    files = {"mcp.json": REMOTE}
    assert found(agent(files=files, mcp=off, **ADAM)) == ["error RuntimeMismatch spec.mcp.servers"]
    by_default = found(agent(files=files, **ADAM), defaults={"mcp": off})
    assert by_default == ["warning FieldIgnored spec.mcp.servers"]
    assert found(agent(**ADAM), defaults={"mcp": off}) == []
    program = {"files": {"go.mod": "module a/count\nrequire github.com/zeroroot-ai/sdk v0.1.0\n"}}
    platform = [{"name": "GIBSON_URL", "value": "https://gibson.example.com"}]
    gibson = agent(folder=program, model=None, mcp=off, env=platform, runtime={"image": "a:1"})
    assert errors(preview(gibson)) == ["RuntimeMismatch"]


def test_the_last_good_folder_runs_with_the_current_entries():
    good = preview(desk(PROCESS, {"disabled": True}))
    stored = [body for body in good.objects if body["kind"] == "ConfigMap"]
    plan = preview(desk(PROCESS, {"url": URL}, files={"instructions.md": BROKEN})).plan
    last_good = check_snapshot(plan.workload.agent, stored)
    rendered = render(fall_back(plan, last_good, SourceData({})), {})
    assert rendered == list(preview(desk(PROCESS, {"url": URL})).objects)
    assert [body for body in rendered if body["kind"] == "ConfigMap"] == stored
