import pytest

from tests.support.mcp.mcp_servers import HttpPeer


@pytest.fixture(scope="session")
def peer():
    with HttpPeer() as running:
        yield running
