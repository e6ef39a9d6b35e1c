import pytest

from tests.support.server.agent_servers import serve


@pytest.fixture
def start(environment):
    """Serves some files. `shell` grants allowShell."""

    def serving(files, *, shell=False, variables=(), **options):
        granted = {"AGENT_ALLOW_SHELL": "true"} if shell else {}
        return serve(environment(files, **granted, **dict(variables)), **options)

    return serving


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "agent").mkdir()
    return tmp_path / "agent"


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"
