import pytest

from tests.support.server.toolboxes import answer, call, failure, names, toolbox

KNOWLEDGE = {
    "refunds.md": b"# Refunds\n  Refunds take five days.\r\nShipping is free.",
    "fr/livraison.md": "L'expédition prend cinq jours.\nSee refunds.".encode(),
    "large.md": b"refunds " * 40_000,
    ".notes": b"unlisted refunds",
    "fr/.env.local": b"KEY=refunds",
}


@pytest.fixture
async def tools(tmp_path):
    async with toolbox(tmp_path, knowledge=KNOWLEDGE) as opened:
        yield opened


async def test_files_are_listed_in_order_without_dotfiles(tools):
    assert names(tools) == ["list_files", "read_file", "search_files"]
    listed = await answer(tools, "list_files")
    assert listed == "knowledge/fr/livraison.md\nknowledge/large.md\nknowledge/refunds.md"


@pytest.mark.parametrize("path", ["knowledge/fr/livraison.md", "fr\\livraison.md"])
async def test_a_read_is_recorded_under_its_full_path(tools, path):
    result = await call(tools, "read_file", path=path)
    assert result.text.startswith("L'expédition")
    assert result.files_read == ("knowledge/fr/livraison.md",)


async def test_refused_and_missing_files_look_alike(tools):
    missing = await failure(tools, "read_file", path="absent.md")
    assert await failure(tools, "read_file", path="fr/.env.local") == missing
    assert await answer(tools, "read_file", path=".notes") == "unlisted refunds"
    assert "256 KiB" in await failure(tools, "read_file", path="large.md")


async def test_search_ranks_lines_by_their_distinct_words(tools):
    result = await call(tools, "search_files", query="REFUND, refund: days a")
    assert result.text.splitlines() == [
        "knowledge/refunds.md:2: Refunds take five days.",
        "knowledge/fr/livraison.md:2: See refunds.",
        "knowledge/refunds.md:1: # Refunds",
    ]
    assert result.files_read == ()
    assert "livraison.md:1" in await answer(tools, "search_files", query="EXPÉDITION")
    assert await answer(tools, "search_files", query="zebra") == "No line matches."
    assert "two or more" in await failure(tools, "search_files", query="a ?")


async def test_search_returns_forty_short_lines_at_most(tmp_path):
    async with toolbox(tmp_path, knowledge={"a": (b"tea" * 200 + b"\n") * 50}) as tools:
        lines = (await answer(tools, "search_files", query="tea")).splitlines()
    assert lines == [f"knowledge/a:{n}: {'tea' * 100}" for n in range(1, 41)]
