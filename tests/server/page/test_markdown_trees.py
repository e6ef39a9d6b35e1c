"""Markdown becomes a tree of allowed elements, within bounds."""

import pytest

from agentfolder.server.web.ui import markdown
from agentfolder.server.web.ui.markdown import render_markdown


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("*a* `<b>` ~~c~~", [["em", {}, "a"], " ", ["code", {}, "<b>"], " ", ["s", {}, "c"]]),
        ("[me](mailto:a@b.example)", [["a", {"href": "mailto:a@b.example"}, "me"]]),
        ("http://a.example/b.", [["a", {"href": "http://a.example/b"}, "http://a.example/b"], "."]),
        ("![](https://a.example/i)", [["a", {"href": "https://a.example/i"}, "Image"]]),
        (r"a \* &amp;", ["a * &"]),
    ],
)
def test_inline_elements(text, nodes):
    assert render_markdown(text) == [["p", {}, *nodes]]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[a](JavaScript:alert(1))",
        "[a](//a.example) [b](../api/user) <file:///etc/hosts>",
        "![a](data:image/png;base64,AAAA)",
        "setup.py and README.md",
    ],
)
def test_what_stays_text(text):
    assert render_markdown(text) == [["p", {}, text]]


def test_a_list_keeps_its_start_and_unfinished_code_is_code():
    assert render_markdown("3. a\n\n```py x\nb") == [
        ["ol", {"start": 3}, ["li", {}, "a"]],
        ["pre", {"language": "py"}, "b"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "a" * (markdown.MAX_CHARACTERS + 1),
        "> " * 100 + "deep",
        "*" * 200 + "deep" + "*" * 200,
        f"[a]: https://a.example/{'x' * 9000}\n\n" + "[a] " * 100,
    ],
    ids=["long", "nested blocks", "nested spans", "repeated address"],
)
def test_too_much_is_shown_as_it_was_written(text):
    assert render_markdown(text) == [["p", {"class": "plain"}, text]]


def test_parsing_stops_when_its_time_is_up():
    assert render_markdown("[" * 100_000, seconds=0.001) == [
        ["p", {"class": "plain"}, "[" * 100_000]
    ]
