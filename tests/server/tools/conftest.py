import pytest

from tests.support.mcp.sdk_server import HttpSdkServer


@pytest.fixture(scope="session")
def http_server():
    with HttpSdkServer() as running:
        yield running
