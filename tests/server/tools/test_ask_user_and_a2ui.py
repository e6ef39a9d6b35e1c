import json

import pytest

from tests.support.server.toolboxes import SECRET, answer, call, failure, toolbox

COMPONENTS = {"Text": {"required": ["id", "component", "text"]}, "Column": {}}
CATALOGS = {"inlineCatalogs": [{"catalogId": "urn:chat", "components": COMPONENTS}]}
SCREEN = {"a2uiClientCapabilities": {"v0.9": CATALOGS}}
HELLO = {"component": "Text", "text": "Hello"}


@pytest.fixture
async def tools(tmp_path):
    async with toolbox(tmp_path, builtin_tools=("ask_user", "show", "ui_catalog")) as opened:
        yield opened


async def test_a_question_spells_out_its_choices(tools):
    options = ["Tea", {"label": "Coffee", "description": "black"}]
    choice = {"question": "Drink", "options": options, "multiple": True, "allowOther": True}
    result = await call(tools, "ask_user", question="Breakfast?", choices=[choice])
    assert result.question and not result.is_error
    assert result.text == (
        "Breakfast?\n\nDrink (pick one or more)\n- Tea\n- Coffee: black\n- or give another answer"
    )


@pytest.mark.parametrize(
    "arguments",
    [{"question": " "}, {"question": "Well?", "choices": [{"question": "A", "options": ["one"]}]}],
)
async def test_a_bad_question_does_not_park_the_run(tools, arguments):
    result = await call(tools, "ask_user", **arguments)
    assert result.is_error and not result.question


@pytest.mark.parametrize("capabilities", [None, 7, {"v0.9": {"inlineCatalogs": [{}]}}])
async def test_without_a_catalogue_the_model_is_told_to_use_text(tools, capabilities):
    metadata = {"a2uiClientCapabilities": capabilities}
    assert "Answer in text" in await failure(tools, "ui_catalog", metadata=metadata)
    assert "Answer in text" in await failure(tools, "show", metadata=metadata, blocks=[HELLO])


@pytest.mark.parametrize("metadata", [SCREEN, {"a2uiClientCapabilities": CATALOGS}])
async def test_the_catalogue_is_the_clients(tools, metadata):
    assert json.loads(await answer(tools, "ui_catalog", metadata=metadata)) == COMPONENTS


async def test_blocks_become_a_surface_without_secrets(tools):
    result = await call(tools, "show", metadata=SCREEN, title=SECRET, blocks=[HELLO])
    create, update = result.ui["messages"]
    assert create["createSurface"]["catalogId"] == "urn:chat"
    assert update["updateComponents"]["surfaceId"] == create["createSurface"]["surfaceId"]
    root, title, block = update["updateComponents"]["components"]
    assert root == {"id": "root", "component": "Column", "children": [title["id"], block["id"]]}
    assert (title["text"], block["text"]) == ("[redacted]", "Hello")


@pytest.mark.parametrize(
    ("block", "reason"),
    [({"component": "Map"}, "It has: Text, Column"), ({"component": "Text"}, "needs text")],
)
async def test_a_block_that_the_screen_cannot_draw_is_refused(tools, block, reason):
    assert reason in await failure(tools, "show", metadata=SCREEN, blocks=[block])
