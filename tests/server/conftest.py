import ssl

import pytest

from hack.scripted_model import ScriptedModel
from tests.support.server.agent_servers import instructions, server_environment, write_folder
from tests.support.server.postgresql import started_postgresql
from tests.support.server.short_waits import quick_stops


@pytest.fixture(scope="session", autouse=True)
def _quick_stops():
    with quick_stops():
        yield


@pytest.fixture(autouse=True)
def _no_system_certificates(monkeypatch):
    """No test calls a public server, and each server's start would spend 30 ms on loading them."""
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda _: None)


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def environment(tmp_path, model):
    """Writes a folder, a plain one unless given files, and makes the environment that serves it."""

    def make(files=None, **changes):
        folder = write_folder(tmp_path / "agent", files or {"instructions.md": instructions()})
        return server_environment(folder, model.url, tmp_path, **changes)

    return make


@pytest.fixture(scope="session")
def postgresql():
    with started_postgresql() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite://{tmp_path}/runs.db"
    return request.getfixturevalue("postgresql").new_database()
