import json

import pytest

from tests.support.mcp.scripted_server import scripted_toolbox, tool
from tests.support.server.toolboxes import answer, failure

DATA = {"sku": "BELL-4", "name": "clé"}
AS_JSON = '{"sku": "BELL-4", "name": "clé"}'
REORDERED = json.dumps(dict(reversed(DATA.items())), indent=2)
IMAGE = {"type": "image", "data": "bWVvdw==", "mimeType": "image/png"}
STOCK = tool("stock", outputSchema={"type": "object", "required": ["absent"]})


def texts(*each):
    return [{"type": "text", "text": text} for text in each]


async def shown(root, result):
    async with scripted_toolbox(root, tools=[STOCK]) as tools:
        return await answer(tools, "peer__stock", result=result)


@pytest.mark.parametrize(
    ("content", "data", "expected"),
    [
        (texts("Found 1 item."), DATA, f"Found 1 item.\n{AS_JSON}"),
        (texts("Found 1 item."), {"count": 1}, 'Found 1 item.\n{"count": 1}'),
        (texts("Found 2."), ["a", "b"], 'Found 2.\n["a", "b"]'),
        (texts('{"sku": "BELL-4"}'), DATA, f'{{"sku": "BELL-4"}}\n{AS_JSON}'),
        ([IMAGE], DATA, f"[file: image-1]\n{AS_JSON}"),
        ([], DATA, AS_JSON),
        (None, DATA, AS_JSON),
    ],
)
async def test_structured_data_follows_a_summary(tmp_path, content, data, expected):
    assert await shown(tmp_path, {"content": content, "structuredContent": data}) == expected


@pytest.mark.parametrize(
    ("lines", "data"),
    [
        ([REORDERED], DATA),
        (["Found 1 item.", REORDERED], DATA),
        ([f"Found:\n```json\n{json.dumps(DATA, indent=2, ensure_ascii=False)}\n```"], DATA),
        (["in stock"], {"result": "in stock"}),
        (["7"], {"result": 7}),
        (["a", "b"], {"result": ["a", "b"]}),
        ([AS_JSON, REORDERED], {"result": [DATA, DATA]}),
        (["Done."], {}),
    ],
)
async def test_data_that_the_text_repeats_is_not_doubled(tmp_path, lines, data):
    result = {"content": texts(*lines), "structuredContent": data}
    assert await shown(tmp_path, result) == "\n".join(lines)


async def test_a_faulty_block_does_not_lose_the_result(tmp_path):
    content = [
        {"type": "text", "text": "seven", "annotations": {"priority": "high"}},
        {"type": "json", "json": {"n": 7}},
        {"type": "image"},
        {"type": "resource", "resource": {"text": "a page"}},
        {"type": "resource_link", "name": "more", "uri": "shop://more"},
    ]
    assert (await shown(tmp_path, {"content": content, "isError": None})).splitlines() == [
        "seven",
        '{"type": "json", "json": {"n": 7}}',
        "[image left out: only text, images and PDFs reach the model]",
        "a page",
        "[more: shop://more]",
    ]


async def test_an_error_keeps_its_data(tmp_path):
    result = {"content": texts("No."), "structuredContent": {"code": 4}, "isError": True}
    async with scripted_toolbox(tmp_path, tools=[STOCK]) as tools:
        assert await failure(tools, "peer__stock", result=result) == 'No.\n{"code": 4}'
