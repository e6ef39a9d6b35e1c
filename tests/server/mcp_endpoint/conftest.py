import pytest

from tests.support.mcp.endpoint_clients import MCP
from tests.support.server.guarded_agents import ASK, guarded_agent
from tests.support.server.short_waits import short_waits


@pytest.fixture(scope="module", autouse=True)
def _short_waits():
    with short_waits():
        yield


@pytest.fixture
def start(environment, tmp_path):
    """Starts a guarded agent that has the endpoint. Keywords are sections of its spec."""
    return lambda **values: guarded_agent(environment, tmp_path, MCP | ASK | values)
