"""`serve` has the files of a repository that `pack` takes, and a pod has all of its snapshot."""

import pytest

from tests.support.server.agent_servers import serve
from tests.support.server.projects import project, result_of

REPOSITORY = project({"go.mod": "", "src/main.go": ""})


@pytest.mark.parametrize(("format", "has_source"), [(None, False), ("claude-code", True)])
async def test_only_a_snapshot_is_read_whole(environment, format, has_source):
    async with serve(environment(REPOSITORY, AGENT_FORMAT=format)) as agent:
        paths = (await result_of(agent, "Glob", pattern="**")).split()
    assert ("CLAUDE.md" in paths, "src/main.go" in paths) == (True, has_source)
