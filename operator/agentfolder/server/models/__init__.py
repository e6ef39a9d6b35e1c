"""Clients for language models, behind one interface."""

from agentfolder.server.models.client import Model, open_model
from agentfolder.server.models.errors import ModelError
from agentfolder.server.models.provider import Endpoint, ModelRequest

__all__ = ["Endpoint", "Model", "ModelError", "ModelRequest", "open_model"]
