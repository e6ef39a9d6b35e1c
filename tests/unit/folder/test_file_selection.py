"""Which files of a directory are a claude-code folder: the agent's, and not a whole repository."""

import json
import os

import pytest

from agentfolder.folder import limits
from agentfolder.folder.disk import load_directory
from tests.support.cli.command_line import write_folder
from tests.support.inputs.folder_reports import brief

SKILL = "---\ndescription: Does it.\n---\n"
REPOSITORY = {
    "CLAUDE.md": "Be brief.",
    "package.json": "{}",
    "src/main.js": "",
    "src/other.js": "",
    "docs/style.md": "See [more](more.md).",
    "docs/more.md": "",
}
PLUGIN = {".claude-plugin/plugin.json": '{"name": "kit"}', "skills/a/SKILL.md": f"{SKILL}Go."}
TOO_LARGE = "x" * (limits.MAX_FILE_BYTES + 1)
INCLUDE = ".agentfolderinclude"


def taken(directory, files, **options):
    folder, report = load_directory(write_folder(directory, files), **options)
    assert report.valid, report.findings
    return set(folder.files)


def findings(directory, files, **options):
    return load_directory(write_folder(directory, files), **options)[1].findings


def hook(command):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    return {".claude/settings.json": json.dumps({"hooks": hooks})}


def deny(rule):
    return {".claude/settings.local.json": json.dumps({"permissions": {"deny": [rule]}})}


def server(command, *args):
    return {".mcp.json": json.dumps({"mcpServers": {"a": {"command": command, "args": args}}})}


def skill(text):
    return {".claude/skills/a/SKILL.md": SKILL + text}


def marketplace(*plugins):
    manifest = {"name": "shop", "owner": {"name": "Shop"}, "plugins": plugins}
    return {".claude-plugin/marketplace.json": json.dumps(manifest)}


def many_files(directory):
    return {f"{directory}/{number}.txt": "" for number in range(limits.MAX_FILES + 1)}


@pytest.mark.parametrize(
    ("agent", "needed", "not_needed"),
    [
        ({"CLAUDE.md": "Code is in src/, from src/main.js. See package.json."}, {}, {}),
        (
            {"CLAUDE.md": "Answer from the files in docs/."},
            {"docs/style.md": "", "docs/more.md": ""},
            {"docs/site.yaml": ""},
        ),
        (
            skill("Read [it](../../../design/tokens.json), a/keywords.csv and a/keyboard.txt."),
            {"design/tokens.json": "", "a/keywords.csv": "", "a/keyboard.txt": ""},
            {},
        ),
        (hook('bash "$PWD/ci/a.sh"'), {"ci/a.sh": ""}, {}),
        (hook("$(git rev-parse --show-toplevel)/ci/a.sh"), {"ci/a.sh": ""}, {}),
        (hook('sh "$HOME/ci/a.sh"'), {}, {"ci/a.sh": ""}),
        (hook('grep -qf "$CLAUDE_PROJECT_DIR/a/secret-words.txt"'), {"a/secret-words.txt": ""}, {}),
        (
            hook("npm run -s guard"),
            {"package.json": '{"scripts": {"guard": "node g.js && npm run guard"}}', "g.js": ""},
            {},
        ),
        (
            hook("python .claude/a.py") | {".claude/a.py": 'open(join(top, "conf/rules.json"))'},
            {"conf/rules.json": ""},
            {"conf/other.json": ""},
        ),
        ({"CLAUDE.md": "Run ./ci/a, not ./ci2/b."}, {"ci/a": "#!/bin/sh"}, {"ci2/b": "data"}),
        ({}, {"api/CLAUDE.md": "@a.md", "api/a.md": "A"}, {"vendor/b/CLAUDE.md": "B"}),
        ({"CLAUDE.md": "Start it with `node src/main.js`."}, {}, {}),
        ({"CLAUDE.md": "Follow docs/style.md."}, {"docs/style.md": "[More](more.md)"}, {}),
        (
            {"CLAUDE.md": "@a/b.md @package.json"},
            {"a/b.md": "@c.md", "a/c.md": "C", "package.json": "{}"},
            {"a/d.md": ""},
        ),
        (
            {"CLAUDE.md": "[A](my%20notes/a.md#top), `my notes/b.md`"},
            {"my notes/a.md": "", "my notes/b.md": ""},
            {},
        ),
        ({"CLAUDE.md": "Read big.md and ../outside.md."}, {}, {"big.md": TOO_LARGE}),
        (
            skill("Read conf/rules.yaml, never conf/secrets.yaml."),
            {"conf/rules.yaml": ""},
            {"conf/secrets.yaml": ""},
        ),
        (skill("Use [this](../../../forms/a.png)."), {"forms/a.png": ""}, {"forms/b.png": ""}),
        (
            skill("Fill one of forms/ for the code in src/."),
            {"forms/a.md": "", "forms/b.md": ""},
            {},
        ),
        (skill("Run `python ops/report.py`."), {"ops/report.py": "", "ops/query.sql": ""}, {}),
        (
            hook('"$CLAUDE_PROJECT_DIR"/ci/check'),
            {"ci/check": "#!/bin/sh", "ci/rules/a.txt": ""},
            {},
        ),
        (hook('"${CLAUDE_PROJECT_DIR}/my hooks/a.sh"'), {"my hooks/a.sh": ""}, {}),
        (hook("node_modules/.bin/eslint src/"), {}, {"node_modules/.bin/eslint": ""}),
        (
            hook("sh .claude/a.sh") | {".claude/a.sh": "./lint.sh"},
            {"lint.sh": ""},
            {"other.sh": ""},
        ),
        (
            server("python", "serve.py"),
            {"serve.py": "import shared", "shared.py": "", "package.json": "{}"},
            {"other.py": ""},
        ),
        (server("python", "-m", "shop.server"), {"shop/server.py": "", "shop/db.py": ""}, {}),
        (
            server("node", "mcp/dist/a.js"),
            {"mcp/dist/a.js": "require('../../b')", "b.js": "", "mcp/package.json": ""},
            {"mcp/notes.md": ""},
        ),
        (
            server("uv", "--directory", "mcp", "run", "shop"),
            {"mcp/pyproject.toml": ""},
            {"mcp/.venv/a": ""},
        ),
        ({".claude/settings.json": '{"permissions": {"deny": ["Read(./docs/style.md)"]}}'}, {}, {}),
        (
            {".claude/skills/venv/SKILL.md": f"{SKILL}Go."},
            {},
            {".claude/hooks/venv/pyvenv.cfg": "", ".claude/worktrees/a/CLAUDE.md": ""},
        ),
    ],
)
def test_a_repository_gives_the_agents_files_and_what_they_need(
    tmp_path, agent, needed, not_needed
):
    files = REPOSITORY | agent | needed | not_needed
    assert taken(tmp_path, files) == {"CLAUDE.md", *agent, *needed}


def test_the_rest_of_a_repository_gives_no_finding(tmp_path):
    write_folder(
        tmp_path, REPOSITORY | many_files("src") | {".env": "", "d/" * 20 + "a": "", "video": ""}
    )
    os.truncate(tmp_path / "video", 1 << 36)
    os.mkfifo(tmp_path / "pipe.json")
    (tmp_path / os.fsdecode(b"caf\xe9")).touch()
    for name, target in {"broken": "gone", "loop": "loop", "src/up": "..", "out": "/"}.items():
        (tmp_path / name).symlink_to(target)

    folder, report = load_directory(tmp_path)

    assert (list(folder.files), report.format, report.findings) == (
        ["CLAUDE.md"],
        "claude-code",
        (),
    )


def test_a_bad_link_among_the_agents_files_is_still_reported(tmp_path):
    write_folder(tmp_path, REPOSITORY | skill("Go."))
    (tmp_path / ".claude/skills/b").symlink_to("gone")
    assert brief(findings(tmp_path, {})) == ["warning EntrySkipped .claude/skills/b"]


def test_a_named_document_that_cannot_be_read_is_left_out(tmp_path, monkeypatch):
    # File modes do not stop root, as which the tests may run.
    monkeypatch.setattr(os, "access", lambda path, _mode: not path.endswith("style.md"))
    files = REPOSITORY | {"CLAUDE.md": "See docs/style.md and docs/more.md."}
    assert taken(tmp_path, files) == {"CLAUDE.md", "docs/more.md"}


def test_named_documents_never_break_a_limit(tmp_path):
    documents = {f"docs/{number}.md": TOO_LARGE[1:] for number in range(17)}
    files = taken(tmp_path, REPOSITORY | documents | {"CLAUDE.md": " ".join(documents)})
    assert len(files & documents.keys()) == 16


@pytest.mark.parametrize(
    "code", [{"go.mod": ""}, {"src/a/b.py": ""}, {f"api/{n}.go": "" for n in range(20)}]
)
def test_what_makes_a_code_repository(tmp_path, code):
    assert taken(tmp_path, {"CLAUDE.md": "Hi.", "docs/a.md": ""} | code) == {"CLAUDE.md"}


def test_a_project_of_documents_is_taken_whole(tmp_path):
    files = {"CLAUDE.md": "Hi.", "docs/a.md": "", "data/b.json": "", "scripts/sum.py": ""}
    others = {".git/HEAD": "", ".venv/a": "", "docs/demo.gif": TOO_LARGE}
    assert taken(tmp_path, files | others) == files.keys()


@pytest.mark.parametrize(
    ("agent", "path", "finding"),
    [
        ({"CLAUDE.md": "Hi."}, "data/c.csv", "warning FileIgnored"),
        (REPOSITORY | skill("Go."), ".claude/skills/a/reference.md", "warning FileIgnored"),
        (REPOSITORY | {"CLAUDE.md": "See a.md."}, "a.md", "warning FileIgnored"),
        (PLUGIN, "skills/a/demo.gif", "warning FileIgnored"),
        (PLUGIN, "skills/b/SKILL.md", "error FileTooLarge"),
        (REPOSITORY, ".claude/commands/a.md", "error FileTooLarge"),
        (REPOSITORY, "CLAUDE.md", "error FileTooLarge"),
    ],
)
def test_only_a_part_that_is_too_large_is_an_error(tmp_path, agent, path, finding):
    found = brief(findings(tmp_path, agent | {path: TOO_LARGE}))
    assert (found if "warning" in finding else found[:1]) == [f"{finding} {path}"]


def test_a_project_of_too_many_documents_is_refused_with_the_way_out(tmp_path):
    [finding] = findings(tmp_path, {"CLAUDE.md": "Hi."} | many_files("archive"))
    assert (finding.code, INCLUDE in finding.message) == ("FolderTooLarge", True)
    assert taken(tmp_path, {INCLUDE: "!archive"}) == {"CLAUDE.md", INCLUDE}


def test_the_include_file_takes_and_leaves_out(tmp_path):
    lines = "\ufeff# More\r\n/src/\r\n!src/other.js\r\n\r\n./docs/m*.md \r\n"
    lines += "!.claude/*.local.json\r\n!dist"
    files = REPOSITORY | {INCLUDE: lines, ".claude/settings.local.json": "{}"}
    assert taken(tmp_path, files) == {"CLAUDE.md", INCLUDE, "src/main.js", "docs/more.md"}


def test_the_include_file_has_the_patterns_of_gitignore(tmp_path):
    lines = "*.csv\n!settings.local.json\n!*.png\n!old/\ndocs/**/m*.md\nnode_modules/a"
    wanted = skill("Go.") | {"a/b/c.csv": "", "docs/more.md": "", "node_modules/a/a.js": ""}
    others = dict.fromkeys([".claude/skills/a/a.png", "a/old/d.csv", "node_modules/b/e.csv"], "")
    files = REPOSITORY | wanted | others | {INCLUDE: lines, ".claude/settings.local.json": "{}"}
    assert taken(tmp_path, files) == {"CLAUDE.md", INCLUDE, *wanted}


def test_mistakes_in_the_include_file_have_their_line(tmp_path):
    found = findings(tmp_path, REPOSITORY | {INCLUDE: "doc\n../other\n!\n**/*.md"})
    assert [(each.severity, each.place) for each in found] == [
        ("error", f"{INCLUDE}:3"),
        ("warning", f"{INCLUDE}:1"),
        ("warning", f"{INCLUDE}:2"),
    ]
    assert load_directory(tmp_path)[1].definition is None


def test_parts_that_are_left_out_are_named(tmp_path):
    parts = {"web/.claude/commands/a.md": "Go.", "skills/b/SKILL.md": "Go.", "agents/c.py": ""}
    assert brief(findings(tmp_path, REPOSITORY | parts)) == [
        "warning FileIgnored skills",
        "warning FileIgnored web/.claude/commands",
    ]
    assert findings(tmp_path, {INCLUDE: "!skills\n!web"}) == ()


@pytest.mark.parametrize("path", [".claude/rules/a.md", ".claude/settings.json", ".mcp.json"])
def test_a_subdirectorys_rules_and_settings_are_named(tmp_path, path):
    [finding] = findings(tmp_path, REPOSITORY | {f"api/{path}": "{}"})
    assert (finding.code, finding.path) == ("FileIgnored", f"api/{path.removesuffix('/a.md')}")


@pytest.mark.parametrize(
    ("agent", "missed"),
    [
        (hook("grep -E 'conf/prod.yaml|conf/state'"), ["conf/prod.yaml", "conf/state"]),
        (hook("sh .claude/a.sh") | {".claude/a.sh": "x conf/prod.yaml"}, ["conf/prod.yaml"]),
        (hook("grep conf/prod.yaml") | {INCLUDE: "!conf"}, []),
        (hook("grep conf/prod.yaml") | deny("Read(./conf/**)"), []),
        (hook("cat conf/prod.yaml") | deny("Read(./conf/**)"), ["conf/prod.yaml"]),
    ],
)
def test_a_file_that_a_hook_names_is_not_left_out_silently(tmp_path, agent, missed):
    files = REPOSITORY | agent | {"conf/prod.yaml": "", "conf/state": ""}
    assert brief(findings(tmp_path, files)) == [f"warning FileIgnored {path}" for path in missed]
    assert taken(tmp_path, {}).isdisjoint(["conf/prod.yaml", "conf/state"])


def test_a_hooks_script_that_is_excluded_is_named_at_the_hook_and_at_the_file(tmp_path):
    files = REPOSITORY | hook("sh ci/a.sh") | {"ci/a.sh": "", INCLUDE: "!ci"}
    assert brief(findings(tmp_path, files)) == [
        "warning FileMissing .claude/settings.json:1",
        "warning FileIgnored ci/a.sh",
    ]


def test_an_executable_without_an_extension_is_a_program(tmp_path):
    write_folder(tmp_path, REPOSITORY | hook("ci/check") | {"ci/check": "exit 2"})
    (tmp_path / "ci/check").chmod(0o755)
    assert "ci/check" in taken(tmp_path, {})


@pytest.mark.parametrize(
    ("agent", "directory"),
    [
        ({"CLAUDE.md": "Hi."}, ""),
        (PLUGIN, ""),
        (REPOSITORY | skill("Go."), ".claude/skills/a/"),
        (REPOSITORY | {"CLAUDE.md": "Run ./ops/a.sh.", "ops/a.sh": ""}, "ops/"),
        (REPOSITORY | server("npx", "a", "--state", "./ops"), "ops/"),
    ],
)
def test_keys_and_what_git_ignores_stay_out(tmp_path, agent, directory):
    keys = ["id_rsa", "prod.env", ".npmrc", "terraform.tfstate", "a.pem", "secrets/prod.json"]
    keys += ["service-account.json", "token.json", "kubeconfig", "a.log", "out/a.md", "b/c.txt"]
    kept = ["tokens.json", "keep.log", "c.txt", "b/d.txt", "references/weak-secrets.json"]
    ignore = {".gitignore": "*.log\n!keep.log\nout/\n[z-a]", f"{directory}b/.gitignore": "/c.txt"}
    files = taken(tmp_path, agent | ignore | {directory + name: "[]" for name in keys + kept})
    assert [name for name in keys + kept if directory + name in files] == kept


def test_the_note_names_what_is_private(tmp_path):
    files = {"CLAUDE.md": "Hi.", ".gitignore": "out", "out/a": "", "id_rsa": ""}
    note = load_directory(write_folder(tmp_path, files))[1].left_out
    assert note.startswith("left out as key-like or git-ignored: out/, id_rsa; ")


@pytest.mark.parametrize("ignored", [".claude/\nCLAUDE.md\ndist\n*.txt", "*", "/*\n!/src"])
def test_what_the_agent_requires_is_taken_though_git_ignores_it(tmp_path, ignored):
    required = skill("Go.") | server("node", "dist/a.js") | hook("sh guard.sh")
    required |= {"CLAUDE.md": "@a.txt and b.txt", "a.txt": "A", INCLUDE: "ca.pem"}
    required |= dict.fromkeys([".claude/skills/a/b.csv", "dist/a.js", "dist/b.wasm"], "")
    required |= {"guard.sh": "", "ca.pem": ""}
    others = {".gitignore": ignored, "go.mod": "", "b.txt": "", "dist/tls.key": ""}
    assert taken(tmp_path, required | others) - {"go.mod"} == required.keys()


def test_personal_files_are_taken_unless_git_ignores_them(tmp_path):
    personal = {".claude/settings.local.json": "{}", "CLAUDE.local.md": "Mine."}
    assert taken(tmp_path, REPOSITORY | personal) == {"CLAUDE.md", *personal}
    found = findings(tmp_path, {".gitignore": ".claude/\n*.local.md"})
    assert brief(found) == [f"warning FileIgnored {path}" for path in personal]
    assert taken(tmp_path, {}) == {"CLAUDE.md"}
    assert taken(tmp_path, {INCLUDE: "*.local.*"}) == {"CLAUDE.md", INCLUDE, *personal}


def test_a_denied_file_is_taken_only_with_the_whole_project(tmp_path):
    agent = skill("Never open data/a.csv or data/.") | deny("Read(./data/**)")
    agent |= {"CLAUDE.md": "Hi."}
    assert taken(tmp_path, agent | {"data/a.csv": ""}) == {*agent, "data/a.csv"}
    assert taken(tmp_path, {"go.mod": ""}) == agent.keys()


@pytest.mark.parametrize("line", ["!.claude-plugin", "!marketplace.json"])
def test_a_project_that_hosts_a_marketplace_can_be_chosen(tmp_path, line):
    kit = {f"kit/{path}": text for path, text in PLUGIN.items()}
    files = REPOSITORY | kit | marketplace({"name": "kit", "source": "./kit"})
    [finding] = findings(tmp_path, files)
    assert "(CLAUDE.md) are not read; list !.claude-plugin in" in finding.message
    assert findings(tmp_path, {}, entry="kit") == ()
    assert taken(tmp_path, {INCLUDE: line}) == {"CLAUDE.md", INCLUDE}


def test_a_plugin_is_taken_whole_but_for_its_dependencies(tmp_path):
    files = PLUGIN | {"package.json": "{}", "src/a.js": ""}
    assert taken(tmp_path, files | many_files("node_modules")) == files.keys()


def test_a_plugin_that_is_too_large_gives_its_parts(tmp_path):
    manifest = {
        "name": "kit",
        "commands": "./own",
        "mcpServers": {"a": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/dist/a.js"]}},
    }
    parts = PLUGIN | {
        ".claude-plugin/plugin.json": json.dumps(manifest),
        "own/b.md": "Update docs/ and README.md by forms/c.md.",
        "forms/c.md": "",
        "dist/a.js": "",
    }
    others = many_files("src") | {"demo.gif": TOO_LARGE, "README.md": "", "docs/a.md": ""}
    assert taken(tmp_path, parts | others) == parts.keys()
    assert brief(findings(tmp_path, skill("Go."))) == ["warning FileIgnored .claude/skills"]


def test_a_marketplace_gives_its_manifest_and_the_chosen_plugin(tmp_path):
    manifest = marketplace({"name": "kit", "source": "./kit"}, {"name": "big", "source": "./big"})
    kit = {f"kit/{path}": text for path, text in PLUGIN.items()}
    [finding] = findings(tmp_path, manifest | kit | many_files("big"))
    assert finding.code == "EntryRequired"
    assert taken(tmp_path, {}, entry="kit") == {*manifest, *kit}


def test_plugins_that_share_a_marketplaces_top_give_their_own_skills(tmp_path):
    manifest = marketplace(
        *({"name": n, "source": "./", "strict": False, "skills": [f"./skills/{n}"]} for n in "ab")
    )
    skills = {f"skills/{name}/SKILL.md": f"{SKILL}Go." for name in "ab"}
    assert taken(tmp_path, manifest | skills, entry="b") == {*manifest, "skills/b/SKILL.md"}


def test_nothing_is_left_out_of_a_snapshot(tmp_path):
    files = REPOSITORY | {"node_modules/a.js": "", INCLUDE: "!docs"}
    assert taken(tmp_path, files, format="claude-code", is_snapshot=True) == files.keys()


def test_another_format_keeps_every_file(tmp_path):
    files = (
        REPOSITORY | skill("Go.") | {"AGENTS.md": "Hi.", "node_modules/a.js": "", INCLUDE: "!src"}
    )
    assert taken(tmp_path, files) == files.keys()


def test_a_large_repository_of_another_format_is_led_to_this_one(tmp_path):
    agent = skill("Go.") | {"AGENTS.md": "Hi."}
    [finding] = findings(tmp_path, agent | {"go.mod": ""} | many_files("vendor"))
    assert (finding.code, "--format claude-code" in finding.message) == ("FolderTooLarge", True)
    assert taken(tmp_path, {}, format="claude-code") == agent.keys()
