"""A folder that names a secret of the server gets a warning, and under `limits.hosts` an error."""

import pytest

from tests.support.inputs.folder_reports import found_in
from tests.support.inputs.manifests import (
    MODEL,
    agent,
    from_secret,
    instructions,
    key_ref,
    mcp_json,
    secret,
)
from tests.support.inputs.previews import preview

LIMITS = {"hosts": ["*.example.com"]}
URL = "https://mcp.example.com/mcp"
SPEC = {
    "model": MODEL | {"apiKeySecretRef": key_ref("llm", "KEY")},
    "mcp": {"allowStdio": True, "allowURLVars": True},
}
LLM = secret("llm", KEY="the-key")


def server(**fields):
    return {"instructions.md": instructions(), "mcp.json": mcp_json(**fields)}


def header(value):
    return server(type="http", url=URL, headers={"X-Key": value})


def remote(name):
    text = f"---\ndescription: Knows.\na2a: {URL}\nauth: bearer:{name}\n---\n"
    return {"instructions.md": instructions(), "subagents/expert.md": text}


def a3s(key):
    provider = f'providers "p" {{\napi_key = env("{key}")\nbase_url = "{URL}"\nmodels "m" {{}}\n}}'
    return {"agent.acl": f'default_model = "p/m"\n{provider}', "instructions.md": "Answer."}


def uses(files, *others, limits=None, **spec):
    result = preview(
        agent(folder={"files": files}, **SPEC | spec), LLM, *others, limits=limits or {}
    )
    found = (each for each in result.plan.problems if each.finding.code == "ServerSecretUsed")
    return [
        f"{reason if finding.severity == 'error' else 'warning'} {finding.place}"
        for reason, finding in found
    ]


@pytest.mark.parametrize("name", ["MODEL_API_KEY", "A2A_BEARER_TOKENS", "DATABASE_URL"])
@pytest.mark.parametrize(
    ("make", "place"),
    [
        (lambda name: header(f"Bearer ${{{name}}}"), "mcp.json:7"),
        (lambda name: header(f"${{{name}:-none}}"), "mcp.json:7"),
        (lambda name: server(type="http", url=f"{URL}?k=${{{name}}}"), "mcp.json:5"),
        (lambda name: server(command="tool", args=[f"${{{name}}}"]), "mcp.json:6"),
        (lambda name: server(command="tool", env={"X": f"${{{name}}}"}), "mcp.json:6"),
        (remote, "subagents/expert.md:4"),
    ],
)
def test_each_way_to_name_one(name, make, place):
    assert found_in(make(name)) == [f"warning ServerSecretUsed {place}"]
    assert uses(make(name)) == [f"warning {place}"]
    assert uses(make(name), limits=LIMITS) == [f"ProfileViolation {place}"]


def test_a_folders_model_may_get_the_models_key_and_no_other_secret():
    assert uses(a3s("MODEL_API_KEY"), limits=LIMITS, model=None) == []
    assert uses(a3s("DATABASE_URL"), limits=LIMITS, model=None) == ["ProfileViolation agent.acl:3"]


def test_nor_a_copy_of_another():
    database = secret("db", URL="postgresql://db/runs")
    spec = {
        "model": None,
        "database": {"urlSecretRef": key_ref("db", "URL")},
        "envFrom": [{"secretRef": {"name": name}} for name in ("db", "llm")],
    }
    assert uses(a3s("URL"), database, limits=LIMITS, **spec) == ["ProfileViolation agent.acl:3"]
    spec["model"] = {"apiKeySecretRef": key_ref("llm", "KEY")}
    assert uses(a3s("KEY"), database, limits=LIMITS, **spec) == []


def test_the_key_of_a_folders_model_counts_under_its_own_name():
    tool = (
        f"---\nkind: mcp\ntransport: streamable-http\nurl: {URL}\nheaders: {{A: '${{KEY}}'}}\n---\n"
    )
    files = a3s("KEY") | {"tools/docs.md": tool}
    assert uses(files, model=None, env=[from_secret("KEY", "llm", "KEY")]) == [
        "warning tools/docs.md:5"
    ]


def test_a_copy_from_env_from_counts():
    spec = {"envFrom": [{"secretRef": {"name": "llm"}}]}
    assert uses(header("${KEY}"), **spec) == ["warning mcp.json:7"]
    assert uses(header("${KEY}"), limits=LIMITS, **spec) == ["ProfileViolation mcp.json:7"]


def test_the_spec_may_pass_one_on():
    own_variable = {"env": [from_secret("DOCS_KEY", "llm", "KEY")]}
    assert uses(header("${DOCS_KEY}"), limits=LIMITS, **own_variable) == []
    in_the_spec = {"mcp": {"servers": {"docs": {"headers": {"X-Key": "${MODEL_API_KEY}"}}}}}
    assert uses(header("none"), limits=LIMITS, **in_the_spec) == []


@pytest.mark.parametrize("change", [{"disabled": True}, {"headers": {"x-key": "none"}}])
def test_a_use_that_the_spec_removes_is_no_error(change):
    mcp = {"servers": {"docs": change}}
    assert uses(header("${MODEL_API_KEY}"), limits=LIMITS, mcp=mcp) == ["warning mcp.json:7"]


def test_a_skipped_server_counts_once_the_spec_fills_it_in():
    empty = mcp_json(type="http", url="", headers={"X-Key": "${MODEL_API_KEY}"})
    files = {".claude-plugin/plugin.json": '{"name": "desk"}', ".mcp.json": empty}
    assert uses(files, limits=LIMITS) == ["warning .mcp.json:7"]
    mcp = {"servers": {"docs": {"url": URL}}}
    assert uses(files, limits=LIMITS, mcp=mcp) == ["ProfileViolation .mcp.json:7"]
