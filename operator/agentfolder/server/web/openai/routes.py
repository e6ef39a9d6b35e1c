"""The adapter's routes."""

from agentfolder.server.web.adapter import Adapter, ServedAgent


def openai_adapter(agent: ServedAgent) -> Adapter:
    return Adapter(())
