import pytest

from agentfolder.folder.permissions import Permission
from tests.support.server.toolboxes import answer, failure, toolbox


@pytest.fixture
async def tools(tmp_path):
    offered = ("bash", "execute_code")
    async with toolbox(tmp_path, granted=[Permission.SHELL], builtin_tools=offered) as opened:
        yield opened


async def test_a_command_runs_in_the_workspace_without_the_servers_secrets(tools, tmp_path):
    printed = await answer(tools, "bash", command='pwd; echo "${MODEL_API_KEY-unset}" >&2')
    assert printed == f"{tmp_path}/workspace\nunset\n"


async def test_a_failure_and_a_timeout_are_told_apart(tools):
    failed = await failure(tools, "bash", command="echo 'so far'; exit 3")
    assert failed == "The command failed with exit code 3.\nso far\n"
    assert "timed out after 0.1 s" in await failure(tools, "bash", command="sleep 60", timeout=100)


async def test_steps_run_in_order_until_one_fails(tools):
    steps = [
        {"code": "echo one > note"},
        {"code": "print(open('note').read().upper(), end='')", "language": "python3"},
        {"code": "false"},
        {"code": "echo never"},
    ]
    printed = await failure(tools, "execute_code", steps=steps)
    assert printed == "ONE\nThe command failed with exit code 1.\n"
