import pytest

from tests.support.server.issuers import fake_issuer


@pytest.fixture
async def issuer():
    async with fake_issuer() as started:
        yield started
