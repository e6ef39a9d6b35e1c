"""Which calls a turn may make once it has loaded skills with `allowed-tools`."""

import pytest

from agentfolder.server.loop.rules.skill_limits import MAX_MATCHED_CHARACTERS, SkillLimits
from tests.support.inputs.folder_reports import definition_of, markdown


def limits_of(**lists):
    """The limits of a turn whose skills have these lists. None leaves the key out."""
    files = {
        "instructions.md": "Watch the queue.",
        "tools/docs.md": markdown("kind: mcp\nname: docs\ntransport: http\nurl: https://a/"),
    }
    for name, entries in lists.items():
        keys = f"name: {name}" if entries is None else f"allowed-tools: {entries}"
        files[f"skills/{name}.md"] = markdown(keys)
    return SkillLimits(definition_of(files).skills)


def allows(entries, tool, **arguments):
    limits = limits_of(a=entries)
    limits.note("load_skill", {"name": "a"})
    return limits.refusal(tool, arguments) is None


def usable(limits):
    tools = ("read", "write", "ls", "load_skill", "read_skill_file")
    return [tool for tool in tools if limits.refusal(tool, {}) is None]


def test_nothing_is_limited_until_a_skill_with_a_list_is_loaded():
    limits = limits_of(reader="read", plain=None)
    limits.note("load_skill", {"name": "plain"})
    limits.note("read_skill_file", {"name": "reader"})
    assert usable(limits) == ["read", "write", "ls", "load_skill", "read_skill_file"]


def test_loaded_lists_add_up_and_a_skill_without_one_lifts_nothing():
    limits = limits_of(empty="[]", reader="read", plain=None, lister="ls", writer="write")
    for name, tools in [
        ("empty", []),
        ("reader", ["read"]),
        ("plain", ["read"]),
        ("lister", ["read", "ls"]),
    ]:
        limits.note("load_skill", {"name": name})
        assert usable(limits) == [*tools, "load_skill", "read_skill_file"]


def test_a_refusal_names_each_loaded_skill_and_what_it_allows():
    limits = limits_of(release="read(*), bash(pnpm test*)", quiet="[]", other="ls")
    for name in ("release", "quiet", "release"):
        limits.note("load_skill", {"name": name})
    assert limits.refusal("write", {}) == (
        "This call of write was refused: no loaded skill allows it. "
        "The skill 'release' allows read, bash(pnpm test*). The skill 'quiet' allows no tools."
    )
    assert "no line break" in limits.refusal("bash", {"command": "pnpm test | head"})


@pytest.mark.parametrize(
    ("entries", "tool", "expected"),
    [
        ("Read", "read", True),
        ("read", "reader", False),
        ("'*'", "mcp__docs__a/b", True),
        ("mcp__docs", "mcp__docs__Find", True),
        ("mcp__docs", "mcp__docs2__find", False),
        ("mcp__docs__get_*", "mcp__docs__get_page", True),
        ("mcp__docs__get", "mcp__docs__get_page", False),
    ],
)
def test_names(entries, tool, expected):
    assert allows(entries, tool) is expected


@pytest.mark.parametrize(
    ("pattern", "command", "expected"),
    [
        ("*", "a; b > /c", True),
        ("pnpm test*", "pnpm test", True),
        ("pnpm test*", " pnpm test:unit -t 'adds (twice)' --bail=1", True),
        ("pnpm test*", "pnpm test src/a.ts", False),
        ("pnpm test*", "pnpm install", False),
        ("pnpm test*", "PNPM test", False),
        ("pnpm test*", "echo pnpm test", False),
        ("pnpm test**", "pnpm test src/a.ts", True),
        ("pnpm test", "pnpm test --run", False),
        ("cargo:*", "cargo", True),
        ("cargo:*", "cargo test -p a/b", True),
        ("sh:*", "shred a", False),
        ("npm run test:*", "npm run test:unit", True),
        ("make lint && make test", "make lint && make test", True),
        ("make lint && make *", "make lint && make clean", False),
        ("pytest*", "pytest=1 rm x", False),
        ("pytest*", "pytest[ 0 ]=1 rm x", False),
        ("CI=1 pytest*", "CI=1 pytest -q", True),
        ("CI=1 pytest*", "CI=1 pytest+=1 rm x", False),
    ],
)
def test_commands(pattern, command, expected):
    assert allows(f"Bash({pattern})", "bash", command=command) is expected


@pytest.mark.parametrize("pattern", ["pnpm test*", "pnpm test**", "pnpm test:*"])
@pytest.mark.parametrize(
    "rest",
    ["; rm x", "&& rm x", "& rm x", "| sh", "$(rm x)", "`rm x`", '"$A"', "> x", "< x", "\nrm x"],
)
def test_a_wildcard_allows_no_shell_syntax(pattern, rest):
    assert not allows(f"bash({pattern})", "bash", command=f"pnpm test {rest}")


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("docs/*", "docs/a.md", True),
        ("docs/*", "./docs//a.md", True),
        ("./docs/*", "docs/a.md", True),
        ("docs/*", "docs/deep/a.md", False),
        ("docs/*", "docs", False),
        ("docs/*", "docs/../secret", False),
        ("docs/**", "docs/deep/a.md", True),
        ("docs/**", "docs/../secret", False),
        ("docs/**", "docs/link/../a.md", False),
        ("docs/**", "docs2/a.md", False),
        ("docs/:*", "docs/deep/a.md", True),
        ("docs/:*", "docs/../secret", False),
        ("**/a.md", "a.md", True),
        ("**/a.md", "x/y/a.md", True),
        ("**/a.md", "data.md", False),
        ("**/docs/**", "/srv/docs/workspace/secret", False),
        ("?.md", "a.md", True),
        ("a?b", "a/b", False),
        ("app/[id].ts", "app/[id].ts", True),
        pytest.param("*a" * 40 + "b", "a" * 200, False, id="many-stars"),
        pytest.param("a*", "a" * (MAX_MATCHED_CHARACTERS + 1), False, id="long"),
    ],
)
@pytest.mark.parametrize("tool", ["read", "write", "edit"])
def test_paths(tool, pattern, path, expected):
    assert allows(f"{tool}({pattern})", tool, file_path=path) is expected


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("ls", {"path": "docs"}, True),
        ("ls", {"path": "docs/.."}, False),
        ("ls", {}, False),
        ("grep", {"pattern": "a", "path": "docs/a.md"}, True),
        ("grep", {"pattern": "docs/a"}, False),
        ("glob", {"pattern": "docs/**/*.md"}, True),
        ("glob", {"pattern": "*.md", "path": "docs"}, True),
        ("glob", {"pattern": "docs/*", "path": "secret"}, False),
        ("glob", {"pattern": "**"}, False),
        ("read", {"file_path": "secret", "path": "docs/a.md"}, False),
        ("read", {"file_path": ["docs/a.md"]}, False),
        ("bash", {}, False),
    ],
)
def test_a_pattern_matches_what_the_call_reaches(tool, arguments, expected):
    assert allows(f"{tool}(docs/**)", tool, **arguments) is expected
