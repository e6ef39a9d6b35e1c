"""An image or a PDF that a tool returns reaches the model, and no step."""

import base64
import json

import pytest

from agentfolder.folder.definition import HookEvent
from tests.support.mcp.scripted_server import scripted_server, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.agent_servers import answer_of, serve
from tests.support.server.projects import call, markdown, project, via
from tests.support.server.sample_files import pdf, png

FULL_STEPS = {"a2a": {"steps": "full"}}


def encoded(data):
    return base64.b64encode(data).decode()


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace/dot.png").write_bytes(png())
    return tmp_path / "workspace"


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_the_images_of_an_mcp_result(environment, model, api):
    chart = {"uri": "shop://charts/sales.png", "mimeType": "image/png", "blob": encoded(png(2))}
    content = [
        {"type": "text", "text": "Two charts."},
        {"type": "image", "data": encoded(png(1)), "mimeType": "image/jpeg"},
        {"type": "resource", "resource": chart},
        {"type": "image", "data": encoded(b"\xff\0\xff\0\xff")},
        {"type": "image", "data": "A"},
    ]
    async with (
        scripted_server("http", tools=[tool("chart")]) as transport,
        serve(
            environment(MODEL_API=api), values=FULL_STEPS, mcp_servers=[server(transport)]
        ) as agent,
    ):
        task = await agent.send(call("peer__chart", result={"content": content}))

    assert model.requests[-1].files == [("image/png", png(1)), ("image/png", png(2))]
    assert "Two charts." in answer_of(task)
    [step] = task["metadata"]["steps"]
    assert "[file: sales.png]" in step["result"]
    assert '"image-4" is of an unknown type' in step["result"]
    assert '"image-5" is not valid base64' in step["result"]
    assert encoded(png(1)) not in json.dumps(step["result"])


async def test_read_shows_images_and_pdfs_within_the_rules(environment, model, workspace):
    (workspace / "bill.PDF").write_bytes(pdf("Total 7"))
    (workspace / "huge.png").write_bytes(png(padding=5 << 20))
    (workspace / "private.png").write_bytes(png())
    agents = {".claude/agents/clerk.md": markdown("You look.", name="clerk")}

    async with serve(
        environment(project(agents, permissions={"deny": ["Read(private.png)"]}))
    ) as agent:

        async def read(name, ask=lambda line: line):
            model.requests.clear()
            answer = answer_of(await agent.send(ask(call("Read", file_path=name))))
            return [file for request in model.requests for file in request.files] or answer

        assert await read("bill.PDF") == [("application/pdf", pdf("Total 7"))]
        assert await read("dot.png", lambda line: via("clerk", line)) == [("image/png", png())]
        assert '"huge.png" exceeds the 5 MiB' in str(await read("huge.png")).replace("\\", "")
        assert "was refused" in await read("private.png")


async def test_a_hook_that_blocks_a_result_keeps_its_image_back(environment, model, workspace):
    hooks = {HookEvent.POST_TOOL: ("echo Not that. >&2; exit 2",)}
    async with serve(environment(project(), AGENT_ALLOW_SHELL="true"), hooks=hooks) as agent:
        answer = answer_of(await agent.send(call("Read", file_path="dot.png")))
    assert (answer, model.requests[-1].files) == ("Not that.", [])
