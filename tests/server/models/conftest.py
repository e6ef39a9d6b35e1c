import pytest

from agentfolder.server.models import ModelEndpoint, open_model
from agentfolder.server.models.providers import backlog
from hack.scripted_model import ScriptedModel
from tests.support.server.model_calls import execution_in


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def api(request):
    return request.param


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def keep_up(monkeypatch):
    """Call it to read each piece of text before the next arrives, as an idle server does."""
    return lambda: monkeypatch.setattr(backlog, "_continues", lambda *_: False)


@pytest.fixture
async def connect(api, server):
    opened = []

    def connect(url=server.url, key="test-key", tls=None, headers=(), window=None, **options):
        options = {"backoff_seconds": 0.001, **options}
        endpoint = ModelEndpoint(api, url, key, dict(headers), window)
        opened.append(open_model(endpoint, execution_in(tls=tls), **options))
        return opened[-1]

    yield connect
    for model in opened:
        await model.aclose()
