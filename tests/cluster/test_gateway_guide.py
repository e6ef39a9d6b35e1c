"""The guide to a model gateway, word for word. The scripted model stands in for the gateway."""

import shutil

import pytest
import yaml

from agentfolder.plan.names import VALUES, annotation
from hack.scripted_model import ScriptedModel
from tests.support.cli.command_line import run_script
from tests.support.cli.example_manifests import output_of
from tests.support.cluster.namespace import codes
from tests.support.inputs.chart import CHART
from tests.support.inputs.manifests import MODEL, agent, env_of, key_ref
from tests.support.inputs.pages import blocks_of
from tests.support.server.agent_servers import ServerProcess, answer_of, server_environment

GUIDE = "docs/guides/gateway.md"
CHART_VALUES = blocks_of(GUIDE, "yaml")[0].replace("gateway.llm.svc", "127.0.0.1")
PROFILES = yaml.safe_load(CHART_VALUES)["profiles"]
DEFAULTS = PROFILES["default"]["defaults"]
HEADER, TEAM_KEY = "x-litellm-customer-id", "team-key-0123456789"


async def test_every_call_has_the_team_s_key_and_the_agent_s_name(ns, tmp_path):
    (tmp_path / "values.yaml").write_text(CHART_VALUES)
    assert HEADER in output_of("helm", "template", CHART, "-f", tmp_path / "values.yaml")
    kubeconfig = shutil.copy(ns.control_plane.kubeconfig, tmp_path)
    script = f"kubectl config set-context --current --namespace={ns.name}\n"
    script += "".join(blocks_of(GUIDE, "sh"))

    done = run_script(script, tmp_path, KUBECONFIG=kubeconfig, TEAM_KEY=TEAM_KEY)

    assert done.returncode == 0, done.stderr
    deployment = ns.wait("Deployment", name="helper")
    variables = env_of(deployment)
    assert variables["MODEL_BASE_URL"] == DEFAULTS["model"]["baseURL"]
    assert variables["MODEL_API_KEY"] == {"secretKeyRef": key_ref("gateway", "apiKey")}
    own_rule, *_dns = ns.get("NetworkPolicy", "helper.egress")["spec"]["egress"]
    assert own_rule["to"] == DEFAULTS["allowTo"][0]["to"]

    # No kubelet runs here, so start the server with the settings that its pod would have.
    (tmp_path / "pod.json").write_text(annotation(deployment["spec"]["template"], VALUES))
    with ScriptedModel() as gateway:
        environment = server_environment(
            tmp_path / "helper", gateway.url, tmp_path, MODEL_API_KEY=TEAM_KEY
        )
        with ServerProcess(environment, tmp_path, "--values", tmp_path / "pod.json") as server:
            assert answer_of(await (await server.ready()).send("Hello"))
    sent = [(each.headers["authorization"], each.headers[HEADER]) for each in gateway.requests]
    assert sent == [(f"Bearer {TEAM_KEY}", f"{ns.name}/helper")] * 2  # The check, and the message.


@pytest.mark.parametrize(
    "spec",
    [
        {"model": MODEL},
        {"model": {"headers": {HEADER.upper(): "another/agent"}}},
        {"model": None, "allowTo": [{}]},
    ],
)
def test_an_agent_cannot_go_round_it(ns, spec):
    ns.apply(agent(**spec))

    assert "FieldLocked" in codes(ns.status("ProfileViolation"))
    assert ns.list("Deployment") == []
