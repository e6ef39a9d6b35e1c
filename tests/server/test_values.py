"""`serve --values` takes the spec that `pack` takes."""

import pytest
import yaml

from agentfolder.server.boot.command_line import ServeArguments, as_variables
from tests.support.cli.command_line import run
from tests.support.server.agent_servers import ServerProcess, answer_of, instructions, serve


async def test_it_wins_over_variables_and_the_folder(environment, model, tmp_path):
    spec = {
        "model": {
            "name": "chosen",
            "api": "anthropic",
            "apiKeySecretRef": {"name": "llm", "key": "apiKey"},
            "settings": {"temperature": 0.2, "topP": 0.9, "maxTokens": 99},
            "headers": {"X-Team": "{namespace}/{name}"},
        },
        "expose": {"host": "helper.example.com"},
        "allowTo": [],
    }
    (tmp_path / "spec.yaml").write_text(yaml.dump(spec))
    variables = environment({"instructions.md": instructions("limits: {max_output_tokens: 7}")})
    with ServerProcess(variables, tmp_path, "--values", tmp_path / "spec.yaml") as server:
        assert answer_of(await (await server.ready()).send("Hello"))

    [sent] = model.requests
    assert (sent.model, sent.api, sent.headers["x-team"]) == ("chosen", "anthropic", "local/helper")
    assert [sent.body[name] for name in ("temperature", "top_p", "max_tokens")] == [0.2, 0.9, 99]
    for field in ("expose", "allowTo", "model.apiKeySecretRef"):
        assert server.logged(f"--values: {field} needs a cluster, so it is skipped")


def test_the_gates_fields_are_skipped_but_tests_turns_the_models_check_on():
    spec = {"tests": {}, "pinRevision": 4, "model": {"check": False}}
    assert as_variables(spec) == ({}, ["tests", "pinRevision"])
    assert ServeArguments().with_values(spec).model.check


def test_each_field_becomes_a_variable_or_is_named_as_skipped():
    from_secret = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
    spec = {
        "allowShell": False,
        "mcp": {"allowStdio": True},
        "a2a": {"ui": True, "tokensSecretRef": {"name": "s", "key": "k"}},
        "folder": {"entry": "desk"},
        "env": [{"name": "TEAM", "value": "Support"}, from_secret],
        "storage": {},
    }
    variables, skipped = as_variables(spec)
    assert variables == {
        "AGENT_ALLOW_SHELL": "false",
        "MCP_ALLOW_STDIO": "true",
        "AGENT_UI": "true",
        "AGENT_ENTRY": "desk",
        "TEAM": "Support",
    }
    assert skipped == ["env TOKEN", "a2a.tokensSecretRef", "storage"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model: {chek: true}", 'spec.model.chek: unknown field; did you mean "check"?'),
        ("model: {settings: {temperature: hot}}", "spec.model.settings.temperature: must be"),
        ('env: [{name: A, value: "\\0"}]', "NUL"),
        ("model: [", "spec.yaml"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    (tmp_path / "spec.yaml").write_text(text)
    assert words in run("serve", "--values", tmp_path / "spec.yaml", status=2).stderr


async def test_aliases_stand_for_the_folders_names(environment, model):
    variables = environment({"instructions.md": instructions("model: sonnet")})
    async with serve(variables, model={"aliases": {"sonnet": "my-large"}}) as agent:
        await agent.send("Hello")
    assert model.requests[0].model == "my-large"
