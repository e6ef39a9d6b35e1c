"""The server's variables: their defaults, and the values that it refuses."""

import json
import subprocess
from pathlib import Path

import pytest

from agentfolder.folder.findings import error, warning
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.logs import termination_report
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError
from agentfolder.server.conversation import TokenUsage
from tests.support.server.agent_servers import instructions

OWN_MODEL = {
    "instructions.md": "You help.",
    "agent.acl": """default_model = "anthropic/small"
providers "anthropic" { api_key = env("LAB_KEY")  models "small" {} }""",
}
NO_MODEL = dict.fromkeys(["MODEL", "MODEL_BASE_URL", "MODEL_API_KEY"])


def problems(variables, directory=None):
    with pytest.raises(StartupError) as failure:
        prepare(variables, ServeArguments(directory))
    assert failure.value.exit_code == 78
    return failure.value.findings


def test_everything_missing_is_named_at_once():
    required = {"ADAM_AGENT_DIR", "A2A_BEARER_TOKENS", "PUBLIC_URL", *NO_MODEL}
    assert {finding.path for finding in problems({"MODEL": " "})} == required


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ADAM_AGENT_DIR", "/nonexistent/agent"),
        ("ROLE", "boss"),
        ("LISTEN_ADDR", "localhost:9999"),
        ("METRICS_ADDR", "127.0.0.1:70000"),
        ("A2A_BEARER_TOKENS", ", ,"),
        ("A2A_BEARER_TOKENS", "line\nbreak"),
        ("PUBLIC_URL", "agent.test"),
        ("PUBLIC_URL", "http://[broken"),
        ("MODEL_BASE_URL", "ftp://user:hunter22@models"),
        ("MODEL_API", "gemini"),
        ("DATABASE_URL", "mongodb://user:hunter22@db"),
        ("DATABASE_URL", "postgresql://user:hunter/22@db/runs"),
        ("DATABASE_URL", "sqlite://:memory:"),
        ("WORKERS", "-3"),
        ("WORKERS", "9" * 400),
        ("WORKER_ID", ".hidden"),
        ("MCP_ALLOW_STDIO", "yes"),
        ("AGENT_FORMAT", "unheard"),
        ("AGENT_CA_BUNDLE", __file__),
        ("AGENT_MAX_TURNS", "2.5"),
        ("AGENT_MAX_BUDGET_USD", "nan"),
        ("RUN_RETENTION_DAYS", "-1"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_value_is_refused_without_being_repeated(environment, name, value):
    (finding,) = problems(environment(**{name: value}))
    assert (finding.code, finding.path) == ("SettingInvalid", name)
    assert value not in finding.message


def test_files_requirements_and_variables_are_reported_together(environment):
    files = {
        "instructions.md": instructions("tools: [ask_usr]"),
        "mcp.json": {"mcpServers": {"files": {"command": "${PROGRAM}"}}},
    }
    codes = {finding.code for finding in problems(environment(files, WORKERS=0))}
    assert codes == {"UnknownTool", "PermissionMissing", "VariableMissing", "SettingInvalid"}


def test_a_budget_needs_prices_and_cached_tokens_cost_as_input_by_default(environment):
    missing = {finding.path for finding in problems(environment(AGENT_MAX_BUDGET_USD=1))}
    assert missing == {"MODEL_PRICE_INPUT", "MODEL_PRICE_OUTPUT"}

    priced = environment(MODEL_PRICE_INPUT=3, MODEL_PRICE_OUTPUT=15, MODEL_PRICE_CACHE_READ=0.3)
    usage = TokenUsage(input=1000, output=100, cache_write=10_000, cache_read=1_000_000)
    assert prepare(priced).settings.worker.model.prices.of(usage) == pytest.approx(0.3345)


def test_the_folders_model_serves_unless_the_deployment_names_one(environment):
    own = prepare(environment(OWN_MODEL, LAB_KEY="lab-key-0123", **NO_MODEL))
    worker = own.settings.worker
    assert (worker.model.name, worker.model.endpoint.api) == ("small", "anthropic")
    assert worker.model.endpoint.api_key == "lab-key-0123"
    assert "LAB_KEY" not in own.execution.shell_environment

    assert prepare(environment(OWN_MODEL)).settings.worker.model.name == "scripted"
    (lacking,) = problems(environment(OWN_MODEL, **NO_MODEL))
    assert "LAB_KEY" in lacking.message


def test_the_ca_bundle_is_trusted_beside_the_systems(environment, tmp_path):
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=private -keyout key -out ca"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    plain = prepare(environment()).execution.outbound.tls.get_ca_certs()
    trusted = prepare(
        environment(AGENT_CA_BUNDLE=tmp_path / "ca")
    ).execution.outbound.tls.get_ca_certs()
    assert len(trusted) == len(plain) + 1
    assert ((("commonName", "private"),),) in [authority["subject"] for authority in trusted]


def test_a_variable_of_later_adam_versions_is_a_warning(environment, caplog):
    prepare(environment(MODEL_EXTRA_BODY="{}", A2A_PUSH_ALLOWED_URLS="x", MODEL_AUTH=" "))
    assert [record.warning.partition(" has no effect")[0] for record in caplog.records] == [
        "A2A_PUSH_ALLOWED_URLS: warning: A2A_PUSH_ALLOWED_URLS",
        "MODEL_EXTRA_BODY: warning: MODEL_EXTRA_BODY",
    ]


def test_a_compiled_program_is_not_served(environment):
    files = {"go.mod": "module scout\n\nrequire github.com/zeroroot-ai/sdk v1.0.0\n"}
    assert "NotServable" in {finding.code for finding in problems(environment(files))}


def test_split_roles_need_postgresql(environment):
    (finding,) = problems(environment(ROLE="worker"))
    assert "PostgreSQL" in finding.message


def test_a_folder_on_the_command_line_needs_only_the_model(environment, tmp_path):
    folder = Path(environment()["ADAM_AGENT_DIR"])
    variables = {"MODEL": "m", "MODEL_BASE_URL": "http://localhost/v1", "HOME": str(tmp_path)}
    settings = prepare(variables, ServeArguments(folder)).settings
    assert (str(settings.listen), settings.api.ui) == ("127.0.0.1:8080", True)
    assert settings.database.is_relative_to(tmp_path / ".local/state/agentfolder")
    assert settings.api.tokens == prepare(variables, ServeArguments(folder)).settings.api.tokens

    with_token = prepare(
        variables | {"A2A_BEARER_TOKENS": "chosen"}, ServeArguments(folder)
    ).settings
    assert (str(with_token.listen), with_token.api.ui) == ("0.0.0.0:8080", True)
    assert not prepare(variables | {"AGENT_UI": "false"}, ServeArguments(folder)).settings.api.ui

    inside = problems(variables | {"HOME": str(folder)}, folder)
    assert {finding.path for finding in inside} == {"DATABASE_URL", "AGENT_WORKSPACE"}


def test_the_termination_log_fits_and_puts_errors_first():
    findings = [warning("W", "a.md", 1, "minor")]
    findings += [error("E", "\1" * 5000, line, "\1" * 5000) for line in range(50)]
    report = termination_report(findings)
    assert len(report.encode()) <= 4096
    assert [entry["severity"] for entry in json.loads(report)["findings"]] == ["error"]
