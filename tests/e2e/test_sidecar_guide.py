"""The guide to an MCP server as a sidecar, word for word, with the MCP project's own server."""

from hack.scripted_model import Call
from tests.support.e2e.gated_agent import OwnModel
from tests.support.e2e.node import IMAGE, PATIENCE, TOOLS_IMAGE
from tests.support.inputs.manifests import container_of
from tests.support.inputs.pages import blocks_of

GUIDE = "docs/guides/sidecar.md"
SUM = "mcp__demo__get-sum"


def adds_or_says_its_name(request):
    if request.results:
        return request.results[0]
    return Call(SUM, {"a": 6000, "b": 850}) if "6000" in request.prompt else "I am helper."


def test_the_agent_calls_the_sidecar_and_lacks_its_secret(ns, tmp_path):
    [values] = blocks_of(GUIDE, "yaml")
    values = values.replace("registry.example.com/mcp-servers:1", TOOLS_IMAGE)
    (tmp_path / "sidecar.yaml").write_text(values)
    script = "".join(blocks_of(GUIDE, "sh")).replace("--timeout=5m", f"--timeout={PATIENCE}s")

    with OwnModel(adds_or_says_its_name) as model:
        output = ns.run_commands(tmp_path, f"MODEL=scripted MODEL_BASE_URL={model.url}\n{script}")

    assert "is 6850" in output
    [from_test_pod] = [each for each in model.requests if "Who are you?" in each.prompt]
    for request in (from_test_pod, model.requests[-1]):
        assert SUM in request.tools
        assert "mcp__demo__get-env" not in request.tools
    [pod] = ns.pods("helper")
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0

    in_sidecar = ("exec", pod["metadata"]["name"], "-c", "demo", "--")
    assert ns.kubectl(*in_sidecar, "printenv", "DEMO_TOKEN") == "my-token\n"
    assert "my-token" not in ns.exec("helper", "printenv")
    # An agent that starts no process keeps the slim image.
    assert container_of(ns.get("deployment", "helper"))["image"] == IMAGE
    assert ns.exec("helper", "sh", "-c", "command -v node uv git || echo none") == "none\n"
