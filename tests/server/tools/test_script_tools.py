import asyncio
import json
from pathlib import Path

import pytest

from agentfolder.folder.definition import ScriptTool
from agentfolder.folder.permissions import Permission
from tests.support.server.agent_servers import until
from tests.support.server.toolboxes import SECRET, answer, call, failure, toolbox


def with_script(root, source, *, path="scripts/job.js", gated=(), **limits):
    allowed = ("write", "read", "glob", "bash", "job")
    script = ScriptTool("job", "Does a job.", path, source and source.encode(), allowed, **limits)
    return toolbox(
        root,
        granted=[Permission.SHELL],
        builtin_tools=("write", "read", "glob", "ls", "bash"),
        gated_tools=gated,
        scripts=[script],
    )


async def value_of(root, body, **options):
    async with with_script(root, f"async function run(ctx) {{ {body} }}", **options) as tools:
        return json.loads((await answer(tools, "job")).partition("Result:\n")[2])


async def test_a_script_combines_tools_and_reports_its_calls(tmp_path):
    source = """export default async function run(ctx, inputs) {
      await ctx.tools.write({file_path: "a.txt", content: inputs.text});
      const [name, missing] = await Promise.all([ctx.glob("*.txt"), ctx.read("b.txt")]);
      return {summary: await ctx.readFile(name), exitCode: missing.exitCode};
    }"""
    async with with_script(tmp_path, source) as tools:
        assert await answer(tools, "job", inputs={"text": "thé"}) == (
            "The script finished.\nthé\n\nTool calls: 4\n1. write (ok, 23 bytes)\n"
            "2. glob (ok, 5 bytes)\n3. read (failed, 33 bytes)\n4. read (ok, 4 bytes)\n\n"
            'Result:\n{\n  "summary": "thé",\n  "exitCode": 1\n}'
        )


async def test_the_workspaces_copy_is_read_at_each_call(tmp_path):
    async with with_script(tmp_path, "function run() { return 1 }") as tools:
        assert (await answer(tools, "job")).endswith("\n1")
        await answer(tools, "write", file_path="scripts/job.js", content="const run = () => 2")
        assert (await answer(tools, "job")).endswith("\n2")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (None, "in neither the workspace nor the agent's folder"),
        ("function run( {", "SyntaxError"),
        ("function walk() {}", "must define run(ctx, inputs)"),
        ("function run() { throw new TypeError('no') }", "The script failed: TypeError: no"),
        ("function run() { return new Promise(() => {}) }", "never happens"),
        ("function run() { return run() }", "stack"),
        ("function run() { const a = []; for (;;) a.push(new ArrayBuffer(2**22)) }", "memory"),
        ("function run() { return 'x'.repeat(9e6) }", "larger than 8 MiB"),
        ("function run(ctx) { return ctx.ls() }", "'ls' is not among the script's allowed_tools"),
        ("function run() { return eval('1') }", "contains 'eval('"),
        pytest.param(" " * 140_000, "larger than 128 KiB", id="long"),
    ],
)
async def test_a_failing_script_is_an_error_result(tmp_path, source, reason):
    async with with_script(tmp_path, source) as tools:
        assert reason in await failure(tools, "job")


async def test_a_script_outside_the_workspace_is_not_run(tmp_path):
    (tmp_path / "job.js").write_text("function run() {}")
    async with with_script(tmp_path, None, path="../job.js") as tools:
        assert "outside the workspace" in await failure(tools, "job")


async def test_the_engine_has_no_way_out(tmp_path):
    body = "return ['std', 'os', 'process', 'require', 'fetch'].filter(n => n in globalThis)"
    assert await value_of(tmp_path, body) == []


async def test_the_call_after_the_last_allowed_one_throws(tmp_path):
    body = "let n = 0; try { for (;; n++) await ctx.glob('*') } catch (e) { return [n, e.message] }"
    outcome = await value_of(tmp_path, body, max_tool_calls=3)
    assert outcome == [3, "over the limit of 3 tool calls"]


@pytest.mark.parametrize(("more_bytes", "expected"), [(4, "a[redacted]é"), (0, "a")])
async def test_inner_output_is_cut_inside_no_character_or_secret(tmp_path, more_bytes, expected):
    body = f"return ctx.bash('echo a{SECRET}éé')"
    assert await value_of(tmp_path, body, max_output_bytes=len(SECRET) + more_bytes) == expected


async def test_a_script_reaches_neither_gated_tools_nor_scripts(tmp_path):
    body = "return [await ctx.bash('true'), (await ctx.tool('job')).output]"
    gated, script = await value_of(tmp_path, body, gated={"bash"})
    assert "was refused" in gated and "no tool named" in script


async def test_an_endless_script_times_out(tmp_path):
    async with with_script(tmp_path, "function run() { for (;;); }", timeout_ms=300) as tools:
        assert await failure(tools, "job") == "The script timed out after 300 ms."


async def test_cancelling_the_call_ends_its_process(tmp_path):
    def engines():
        pids = " ".join(f.read_text() for f in Path("/proc/self/task").glob("*/children")).split()
        return [pid for pid in pids if "javascript.py" in Path(f"/proc/{pid}/cmdline").read_text()]

    source = (
        "async function run(c) { await c.tools.write({file_path: 'up', content: ''}); for (;;); }"
    )
    async with with_script(tmp_path, source) as tools:
        running = asyncio.create_task(call(tools, "job"))
        await until((tmp_path / "workspace/up").exists)
        assert len(engines()) == 1
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled() and engines() == []


async def test_masking_changes_no_argument_of_a_script_or_of_the_tools_it_calls(tmp_path):
    source = """async function run(ctx, {text}) {
      await ctx.tools.write({file_path: "a", content: text});
      return text;
    }"""
    async with with_script(tmp_path, source) as tools:
        assert SECRET not in await answer(tools, "job", inputs={"text": SECRET})
    assert (tmp_path / "workspace/a").read_text() == SECRET


async def test_a_result_that_a_script_passes_on_is_masked_only_for_the_model(tmp_path):
    body = f"""const content = await ctx.bash('printf {SECRET}');
      await ctx.tools.write({{file_path: "a", content}});
      return content;"""
    assert await value_of(tmp_path, body) == "[redacted]"
    assert (tmp_path / "workspace/a").read_text() == SECRET
