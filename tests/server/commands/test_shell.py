import asyncio
import os
import signal
from pathlib import Path

import pytest

from agentfolder.server.shell import CUT_NOTICE, MAX_OUTPUT_BYTES, run_shell

WITH_CHILD = "sleep 100 & echo $! > new; mv new child; echo started"


@pytest.fixture
def run(tmp_path):
    def run(command, timeout=60, **options):
        environment = {"PATH": "/usr/bin:/bin", "WHO": "you"}
        return run_shell(command, cwd=tmp_path, environment=environment, timeout=timeout, **options)

    return run


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_command_gets_its_input_and_only_its_environment(run, tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER", "leaked")
    result = await run('cat; pwd; echo "$WHO$OTHER" >&2; exit 3', stdin=b"in ")
    assert result == (3, f"in {tmp_path}\n", "you\n")


async def test_a_timeout_kills_the_group_and_keeps_the_output(run, tmp_path):
    assert await run(f"{WITH_CHILD}; wait", timeout=1) == (None, "started\n", "")
    await until(lambda: not alive(int((tmp_path / "child").read_text())))


async def test_cancellation_kills_the_group(run, tmp_path):
    running = asyncio.create_task(run(f"{WITH_CHILD}; wait"))
    await until((tmp_path / "child").exists)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not alive(int((tmp_path / "child").read_text())))


async def test_cancellation_while_starting_kills_the_group(run, tmp_path):
    running = asyncio.create_task(run(f"{WITH_CHILD}; wait"))
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    # Holds up the event loop, so that the shell runs before asyncio has noticed.
    os.system(f"timeout 30 sh -c 'until test -e {tmp_path}/child; do sleep 0.01; done'")
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not alive(int((tmp_path / "child").read_text())))


async def test_a_background_child_is_not_waited_for(run, tmp_path):
    result = await run(f"exec 3<&0; {WITH_CHILD}", stdin=b"x" * 500_000)
    child = int((tmp_path / "child").read_text())
    assert alive(child)
    os.kill(child, signal.SIGKILL)
    assert result == (0, "started\n", "")


async def test_output_is_capped(run):
    result = await run("yes | head -c 3000000; echo done >&2")
    assert result == (0, "y\n" * (MAX_OUTPUT_BYTES // 2) + CUT_NOTICE, "done\n")


async def test_unread_input_and_binary_output_do_no_harm(run):
    assert await run(r"printf 'a\377\000'", stdin=b"x" * 500_000) == (0, "a\ufffd\ufffd", "")


async def test_a_fatal_signal_is_reported_as_a_shell_would(run):
    assert (await run("kill -9 $$")).exit_code == 137


@pytest.mark.parametrize("command", ["echo \0", "#" * 200_000], ids=["nul", "long"])
async def test_a_command_that_cannot_start_is_a_result(run, command):
    result = await run(command)
    assert result.exit_code == 126
    assert "could not start" in result.stderr
