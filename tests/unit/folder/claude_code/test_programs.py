"""A hook or server that could not start its program or script gets a warning."""

import pytest

from agentfolder.folder.files import Folder
from agentfolder.folder.loading import load
from tests.support.inputs.claude_code import MARKETPLACE, SETTINGS, hooks, plugin, project
from tests.support.inputs.folder_reports import as_bytes, brief, found_in, report_of

SCRIPTS = {"scripts/a.sh": "", "scripts/a.py": "", "dist/a.js": ""}


def server(command, *args, **keys):
    return {".mcp.json": {"mcpServers": {"s": {"command": command, "args": args, **keys}}}}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("python3 scripts/gone.py", "not in the folder"),
        ("python3 -u gone.py 2>/dev/null || true", "not in the folder"),
        ("A=1 timeout 5 uv run --with x scripts/gone.py", "not in the folder"),
        ("cat | npx tsx scripts/gone.ts", "not in the folder"),
        ("sh -c 'scripts/gone'", "not in the folder"),
        ('cd "$CLAUDE_PROJECT_DIR/dist" && node gone.js', "not in the folder"),
        ('bash "${CLAUDE_PROJECT_DIR:-.}/my scripts/gone"', "not in the folder"),
        ("sh scripts/a.sh $CLAUDE_PROJECT_DIR/gone.js", "not in the folder"),
        ("~/.claude/hooks/guard.sh", "a pod does not have"),
        ('node "$HOME/guard.js"', "a pod does not have"),
        ("/Users/me/proj/.claude/hooks/guard.py", "a pod does not have"),
        (r"python C:\me\guard.py", "a pod does not have"),
        ("$CLAUDE_PROJECT_DIR/node_modules/.bin/guard", "put the program in the image"),
    ],
)
def test_a_hooks_script_that_cannot_be_there(command, cause):
    findings = report_of(project(SCRIPTS, hooks=hooks(command=command))).findings
    assert brief(findings) == [f"warning FileMissing {SETTINGS}:8"]
    assert cause in findings[0].message


@pytest.mark.parametrize(
    "command",
    [
        "/usr/bin/python3 scripts/a.py out/report.py",
        "python3 -m pytest tests/a.py",
        "npx prettier --write src/a.js",
        "cd scripts && sh a.sh",
        'cd "$DIR" && ./run.sh',
        "uv run --directory tools gone.py",
        "date >> ~/.claude/log.txt 2>&1",
        "echo 'run ./gone.sh; ./gone.sh' # or ./gone.sh",
        "cat <<EOF\n./gone.sh\nEOF",
        'case "$1" in a/b) true;; c/d) true;; esac',
        'sh "$(git rev-parse --show-toplevel)/gone.sh"',
        "sh scripts/$NAME.sh",
    ],
)
def test_what_a_hook_only_names_or_computes_is_not_missing(command):
    assert found_in(project(SCRIPTS, hooks=hooks(command=command))) == []


@pytest.mark.parametrize(
    ("files", "is_missing"),
    [
        (server("node", "dist/gone.js"), True),
        (server("node", "/home/me/a.js"), True),
        (server("node", "a.js", cwd="scripts"), True),
        (server("node", "a.js", cwd="${CLAUDE_PROJECT_DIR}/dist"), False),
        (server("node", "dist/a.js"), False),
        (server("npx", "-y", "@acme/server.js", "/home/me"), False),
    ],
)
def test_a_servers_script(files, is_missing):
    assert found_in(project(SCRIPTS | files)) == ["warning FileMissing .mcp.json:3"] * is_missing


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (project(SCRIPTS, hooks=hooks(command="scripts/a.sh")), "scripts/a.sh"),
        (project(SCRIPTS, hooks=hooks(command="./scripts/a.sh", args=[])), "scripts/a.sh"),
        (plugin(SCRIPTS | server("${CLAUDE_PLUGIN_ROOT}/dist/a.js")), "dist/a.js"),
        (plugin({"bin/guard": ""}, hooks=hooks(command="guard")), "bin/guard"),
        (
            {MARKETPLACE: {"name": "m", "plugins": [{"name": "a", "source": "./a"}]}}
            | {"a/hooks/hooks.json": hooks(command="${CLAUDE_PLUGIN_ROOT}/g"), "a/g": ""},
            "a/g",
        ),
    ],
)
def test_a_file_that_is_run_directly_needs_its_executable_bit(files, path):
    (finding,) = report_of(files).findings
    assert (finding.severity, finding.code) == ("warning", "NotExecutable")
    assert "chmod +x" in finding.message
    assert "agentfolder.dev/files" in finding.message
    contents = {name: as_bytes(content) for name, content in files.items()}
    assert load(Folder(contents, frozenset([path]))).findings == ()
