"""The server's settings reach the built-in server as one document, and none is dropped silently."""

import json

import pytest

from agentfolder.plan.names import VALUES, VALUES_PATH
from agentfolder.plan.rendering import render
from tests.support.inputs.manifests import (
    MODEL,
    agent,
    caller,
    container_of,
    env_of,
    key_ref,
    secret,
)
from tests.support.inputs.previews import errors, preview, the, warnings

FIELDS = {
    "api": "openai-responses",
    "check": True,
    "settings": {"temperature": 0, "maxTokens": 16000},
    "contextWindow": 8192,
    "aliases": {"sonnet": "my-large"},
    "headers": {"X-Team": "research"},
    "prices": {"input": 0, "output": 0},
}
ACL = """default_model = "anthropic/own"
providers "anthropic" {
  api_key = env("OWN_KEY")
  models "own" {}
}
"""
OWN_MODEL = {
    "folder": {"files": {"instructions.md": "Help.", "agent.acl": ACL}},
    "env": [{"name": "OWN_KEY", "value": "k"}],
}
ADAM = {"runtime": {"type": "adam"}, "database": {"urlSecretRef": key_ref("db", "uri")}}
GIBSON = {
    "folder": {"files": {"go.mod": "require github.com/zeroroot-ai/sdk v0.1.0\n"}},
    "runtime": {"image": "echo:1"},
    "env": [{"name": "GIBSON_URL", "value": "https://gibson.example.com"}],
}
GUARDS = [
    {"a2a": {"steps": "none"}},
    {"endpoints": {"mcp": True}},
    {"endpoints": {"openai": True}},
    {"tools": {"ask": ["shop__refund*"]}},
    {"tools": {"deny": ["*__delete_*"]}},
    {"tools": {"approvers": []}},
    {"budget": {"dailyTokens": 0}},
    {"budget": {"dailyTokensPerCaller": 1000}},
    {"budget": {"dailyUSD": 0}},
]
CALLERS = {"a2a": {"callers": [caller("alice")]}}
each_field = pytest.mark.parametrize("field", FIELDS)


def template_of(result):
    return the("Deployment", result)["spec"]["template"]


def document_of(result):
    """What the server finds in the file that follows --values."""
    template, container = template_of(result), container_of(the("Deployment", result))
    directory, _, file = container["args"][container["args"].index("--values") + 1].rpartition("/")
    (name,) = (m["name"] for m in container["volumeMounts"] if m["mountPath"] == directory)
    (volume,) = (each for each in template["spec"]["volumes"] if each["name"] == name)
    assert volume["projected"]["sources"][0]["downwardAPI"]["items"] == [
        {"path": file, "fieldRef": {"fieldPath": f"metadata.annotations['{VALUES}']"}}
    ]
    return json.loads(template["metadata"]["annotations"][VALUES])


def paths(result, code):
    return [finding.path for finding in result.findings if finding.code == code]


@each_field
def test_it_comes_from_the_agent_or_its_profile_and_can_be_locked(field):
    setting = {field: FIELDS[field]}
    own = agent(model=MODEL | setting)

    assert document_of(preview(own)) == {"model": setting}
    assert document_of(preview(agent(), defaults={"model": setting})) == {"model": setting}
    assert errors(preview(own, limits={"locked": [f"model.{field}"]})) == ["FieldLocked"]


def path_of(setting):
    ((section, fields),) = setting.items()
    return f"{section}.{next(iter(fields))}"


@pytest.mark.parametrize("setting", GUARDS, ids=path_of)
def test_so_do_steps_endpoints_tool_rules_and_budgets(setting):
    assert document_of(preview(agent(**setting))) == setting
    assert document_of(preview(agent(), defaults=setting)) == setting
    locked = preview(agent(**setting), limits={"locked": [path_of(setting)]})
    assert errors(locked) == ["FieldLocked"]


def test_callers_and_empty_rules_change_no_pod():
    manifest = agent(**CALLERS, tools={"ask": [], "deny": []}, budget={}, endpoints={"mcp": False})
    assert template_of(preview(manifest)) == template_of(preview(agent()))


def test_the_agents_list_of_tools_replaces_the_profiles_unless_that_is_locked():
    defaults = {"tools": {"ask": ["a"], "deny": ["b"]}}
    manifest = agent(tools={"deny": []})

    assert document_of(preview(manifest, defaults=defaults)) == {"tools": {"ask": ["a"]}}
    locked = preview(manifest, defaults=defaults, limits={"locked": ["tools.deny"]})
    assert errors(locked) == ["FieldLocked"]


@pytest.mark.parametrize("setting", [*GUARDS, CALLERS], ids=path_of)
def test_another_runtime_drops_no_guard_silently(setting):
    path = f"spec.{path_of(setting)}"
    for runtime in (ADAM, GIBSON):
        assert paths(preview(agent(**runtime, **setting, model=None)), "RuntimeMismatch") == [path]
        by_default = preview(agent(**runtime), defaults=setting)
        assert paths(by_default, "FieldIgnored") == [path]
        assert template_of(by_default) == template_of(preview(agent(**runtime)))
    locked = preview(agent(**ADAM), defaults=setting, limits={"locked": [path_of(setting)]})
    assert errors(locked) == ["RuntimeMismatch"]


def test_what_is_off_or_empty_changes_no_pod():
    off = {"api": "openai", "check": False, "settings": {}, "aliases": {}, "headers": {}}
    result = preview(agent(model=MODEL | off), defaults={"model": {"check": True}})
    assert template_of(result) == template_of(preview(agent()))


def test_headers_name_the_agent_and_replace_the_profiles_in_any_case():
    manifest = agent(model=MODEL | {"headers": {"X-Team": "{namespace}/{name} {other} $(HOME)"}})
    manifest["metadata"]["namespace"] = "shop"

    result = preview(manifest, defaults={"model": {"headers": {"x-team": "all", "X-Site": "a"}}})

    headers = {"X-Site": "a", "X-Team": "shop/desk {other} $(HOME)"}
    assert document_of(result) == {"model": {"headers": headers}}


def test_more_than_the_server_takes_is_a_finding():
    own, default = ({"headers": {f"{side}{n}": "a" for n in range(20)}} for side in "AB")
    grown = agent(model=MODEL | {"headers": {"A": "{name}" * 170}}, name="a" * 52)

    result = preview(agent(model=MODEL | own), defaults={"model": default})

    assert paths(result, "SpecInvalid") == ["spec.model.headers"]
    assert paths(preview(grown), "SpecInvalid") == ["spec.model.headers.A"]


def test_they_apply_to_a_model_that_the_folder_names():
    result = preview(agent(**OWN_MODEL, model=FIELDS))

    assert document_of(result) == {"model": FIELDS}
    assert "MODEL" not in env_of(the("Deployment", result))
    assert "FieldIgnored" not in warnings(result)


def test_a_key_beside_them_is_still_said_to_be_unused():
    model = {"check": True, "apiKeySecretRef": key_ref("llm", "key")}
    result = preview(agent(**OWN_MODEL, model=model))
    assert paths(result, "FieldIgnored") == ["spec.model.apiKeySecretRef"]


def test_a_lock_on_one_leaves_the_folder_its_model_and_its_api():
    defaults = {"model": MODEL | {"api": "openai-responses", "check": True}}

    result = preview(
        agent(**OWN_MODEL, model=None), defaults=defaults, limits={"locked": ["model.check"]}
    )

    assert document_of(result) == {"model": {"check": True}}
    assert "MODEL" not in env_of(the("Deployment", result))


@each_field
@pytest.mark.parametrize("runtime", [ADAM, GIBSON], ids=["adam", "gibson"])
def test_another_runtime_refuses_it(runtime, field):
    result = preview(agent(**runtime, model=MODEL | {field: FIELDS[field]}))
    assert errors(result) == ["RuntimeMismatch"]
    assert paths(result, "RuntimeMismatch") == [f"spec.model.{field}"]


@pytest.mark.parametrize("runtime", [ADAM, GIBSON], ids=["adam", "gibson"])
def test_a_profiles_default_only_warns_another_runtime(runtime):
    result = preview(agent(**runtime), defaults={"model": {"check": True}})

    assert paths(result, "FieldIgnored") == ["spec.model.check"]
    assert template_of(result) == template_of(preview(agent(**runtime)))


def test_the_adam_runtime_is_no_way_around_a_locked_default():
    defaults, limits = {"model": {"headers": {"A": "b"}}}, {"locked": ["model.headers"]}
    assert errors(preview(agent(**ADAM), defaults=defaults, limits=limits)) == ["RuntimeMismatch"]


def test_no_volume_can_replace_the_document():
    pod = {
        "volumes": [{"name": "v", "emptyDir": {}}],
        "volumeMounts": [{"name": "v", "mountPath": f"{VALUES_PATH}/values.json"}],
    }
    checked = agent(pod=pod, model=MODEL | {"check": True})
    assert errors(preview(checked, limits={"locked": []})) == ["Reserved"]
    assert errors(preview(agent(pod=pod), limits={"locked": []})) == []


def test_another_agents_ready_marker_rolls_nothing():
    manifest = agent(envFrom=[{"secretRef": {"name": "other-token"}}])
    before, after = (
        render(
            preview(manifest, secret("other-token", token="t", **more)).plan,
            {"token": b"t", "fingerprintKey": b"k"},
        )
        for more in ({}, {"agentfolder.ready.0123": "true"})
    )
    assert before == after
