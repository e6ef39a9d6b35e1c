"""A value in frontmatter is read whole, however it is spread over lines."""

import pytest

from tests.support.inputs.folder_reports import adam, definition_of, found_in, markdown, report_of

CLAUDE_SKILL = ".claude/skills/a/SKILL.md"
FOLDERS = {
    "skills/a/SKILL.md": adam(),
    "skills/a.md": {"instructions.md": "Hi."},
    CLAUDE_SKILL: {"AGENTS.md": "Hi."},
}


def description_in(path, frontmatter, line_end="\n"):
    report = report_of(FOLDERS[path] | {path: markdown(frontmatter).replace("\n", line_end)})
    assert report.findings == ()
    return report.definition.skills[0].description


@pytest.mark.parametrize("path", FOLDERS)
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (" For refunds,\n  not cards.", "For refunds, not cards."),
        ("\n  For refunds,\n  not cards.", "For refunds, not cards."),
        (" For refunds,\n  not cards.\n  # A note.", "For refunds, not cards."),
        (" >\n  For refunds,\n  not: cards.", "For refunds, not: cards."),
        (" >- # A note.\n    For refunds,\n\n    # not cards.\n", "For refunds,\n# not cards."),
        (" |\n  For refunds,\n  ---\n  not cards.", "For refunds,\n---\nnot cards."),
        (" |2+\n  For refunds.\n", "For refunds."),
        (' "For \\"refunds\\":\n  not cards."', 'For "refunds": not cards.'),
        ("\n  'For refunds,\n  it''s said.'", "For refunds, it's said."),
        (' "For re\\\n  funds." # A note.', "For refunds."),
    ],
)
def test_a_description_reads_the_same_in_every_format(path, written, expected):
    assert description_in(path, f"description:{written}\nname: a") == expected
    assert description_in(path, f"name: a\ndescription:{written}", "\r\n") == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Use when: asked, as in issue #12", "Use when: asked, as in issue #12"),
        ("Use when: asked.\n  Never: for cards.", "Use when: asked. Never: for cards."),
        ("For refunds,\nnot cards.\nlicense: MIT", "For refunds, not cards."),
        ("For refunds,\n\tnot cards.", "For refunds, not cards."),
        ("For refunds.\nhint: [a] [b\n  c", "For refunds."),
        ("[beta] *Refunds*", "[beta] *Refunds*"),
        ('"Refunds" or\n  returns', '"Refunds" or returns'),
        ('"Say "yes""', 'Say "yes"'),
        ('"In C:\\temp"', "In C:\\temp"),
        (">\n    For refunds,\n  not cards.", "For refunds, not cards."),
        ("\n  - refunds\n  - returns", "- refunds - returns"),
    ],
)
def test_a_claude_skill_need_not_be_valid_yaml(written, expected):
    assert description_in(CLAUDE_SKILL, f"description: {written}") == expected


def test_without_frontmatter_the_body_is_no_part_of_the_description():
    files = {"AGENTS.md": "Hi.", CLAUDE_SKILL: "description: For\n  refunds.\nFive days.\n"}
    assert definition_of(files).skills[0].description == "For refunds."


def block(*keys_and_values):
    return "\n".join(f"{key}: >\n    {value}" for key, value in keys_and_values)


def test_the_line_break_that_ends_a_block_is_no_part_of_an_adam_value():
    frontmatter = (
        "tools: |\n  ask_user\n  show\npreload_skills:\n  - >\n    a\n"
        f"{block(('maxTurns', 3))}\ncard:\n  {block(('name', 'Front desk'))}"
    )
    files = adam(frontmatter) | {
        "skills/a.md": markdown(block(("name", "a"), ("description", "D"))),
        "schedules/a.md": markdown(block(("agent", "desk"), ("cron", "0 9 *\n    * *"))),
    }
    agent = definition_of(files)
    assert found_in(files) == []
    assert (agent.builtin_tools, agent.limits.max_turns) == (("ask_user", "show"), 3)
    assert (agent.card.name, agent.skills[0].preloaded) == ("Front desk", True)
    assert agent.schedules[0].cron == "0 9 * * *"


def a3s_server(url, header="a"):
    frontmatter = f"kind: mcp\nname: a\ntransport: http\nurl: {url}\nheaders:\n  X-A: {header}"
    return {"instructions.md": "Hi.", "tools/a.md": markdown(frontmatter)}


def test_a_header_may_be_a_block():
    [server] = definition_of(a3s_server("https://a/", ">\n    Bearer\n    ${T}")).mcp_servers
    assert server.transport.headers["X-A"].expand({"T": "t"}) == "Bearer t"


def test_a_url_that_wrapping_gave_a_space_is_a_warning():
    assert found_in(a3s_server("https://a/mcp\n  ?b=c")) == ["warning InvalidUrl tools/a.md:5"]


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("Caf\u00e9 tickets like #12", 2),
        ("For the channel\n  #refunds only", 3),
        ("For refunds # A note.", None),
        ("For refunds\n  #tools: [show]", None),
        ("'For #12' #note", None),
    ],
)
def test_a_description_that_a_hash_cuts_short_is_a_warning(written, line):
    files = adam() | {"subagents/a.md": markdown(f"description: {written}")}
    assert found_in(files) == ([f"warning InvalidValue subagents/a.md:{line}"] if line else [])
