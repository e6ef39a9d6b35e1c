import pytest

from tests.support.cli.guarded_agent import guarded_agent


@pytest.fixture
def guarded(environment, tmp_path):
    return lambda **settings: guarded_agent(environment(), tmp_path, **settings)
