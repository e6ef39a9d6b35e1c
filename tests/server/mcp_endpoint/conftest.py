import pytest

from tests.support.mcp.endpoint_clients import MCP
from tests.support.server.guarded_agents import ASK, guarded_agent


@pytest.fixture
def start(environment, tmp_path):
    """Starts a guarded agent that has the endpoint. Keywords are sections of its spec."""
    return lambda **values: guarded_agent(environment, tmp_path, MCP | ASK | values)
