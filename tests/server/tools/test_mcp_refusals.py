import pytest
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from tests.support.mcp.scripted_server import scripted_server, scripted_toolbox, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.toolboxes import answer, failure, refusal

QUOTING = {"jsonrpc": "2.0", "id": None, "error": {"code": -32001, "message": "bad key hunter2"}}


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_refusal_in_mid_session_is_named_and_passes_with_its_cause(tmp_path, kind, caplog):
    responses, methods = [], []

    def intercept(message):
        methods.append(message["method"])
        return responses.pop() if responses else None

    async with scripted_toolbox(
        tmp_path, kind, tools=[tool("stock")], intercept=intercept
    ) as tools:
        for response, cause in [
            (PlainTextResponse("bad key hunter2", 401), "401; check the credential"),
            (JSONResponse(QUOTING, 401), "401; check the credential"),
            (JSONResponse({"error": "insufficient_scope"}, 403), "403; check the credential"),
            (PlainTextResponse("Slow down.", 429), "429"),
            (JSONResponse({"message": "Slow down."}, 429), "429"),
            (JSONResponse({"error": "invalid_token"}, 400), "400"),
            (RedirectResponse("/sign-in?state=hunter2", 302), "302"),
            (PlainTextResponse("Bad gateway.", 502), "502"),
        ]:
            responses.append(response)
            text = await failure(tools, "peer__stock")
            assert text == f'MCP server "peer" failed: it answered HTTP {cause}.'
            assert await answer(tools, "peer__stock") == "stock {}"
    assert methods.count("initialize") == 1
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("kind", ["http", "sse"])
@pytest.mark.parametrize("method", ["initialize", "tools/list"])
async def test_a_refusal_at_start_is_named(tmp_path, kind, method):
    def intercept(message):
        return JSONResponse(QUOTING, 401) if message["method"] == method else None

    async with scripted_server(kind, intercept=intercept) as transport:
        error = await refusal(tmp_path, mcp_servers=[server(transport)])
    assert error.exit_code == 69 and "HTTP 401; check the credential" in str(error)


async def test_a_gateway_may_refuse_the_probe_for_the_newest_protocol(tmp_path):
    def intercept(message):
        return PlainTextResponse("No.", 403) if message["method"] == "server/discover" else None

    async with scripted_toolbox(
        tmp_path, "http", tools=[tool("stock")], intercept=intercept
    ) as tools:
        assert await answer(tools, "peer__stock") == "stock {}"


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (
            JSONResponse(QUOTING | {"error": {"code": -32602, "message": "No shelf"}}, 400),
            "No shelf",
        ),
        (
            Response('{"a": "hunter2', media_type="application/json"),
            "its answer is not valid JSON-RPC",
        ),
    ],
)
async def test_a_body_is_quoted_only_if_it_is_an_error_of_the_protocol(tmp_path, response, cause):
    def intercept(message):
        return response if message["method"] == "tools/call" else None

    async with scripted_toolbox(
        tmp_path, "http", tools=[tool("stock")], intercept=intercept
    ) as tools:
        assert await failure(tools, "peer__stock") == f'MCP server "peer" failed: {cause}.'
