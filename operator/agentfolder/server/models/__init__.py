"""Calls to language models, through pydantic-ai's direct API."""

from agentfolder.server.models.client import ModelClient, open_model
from agentfolder.server.models.errors import ModelError
from agentfolder.server.models.request import ModelEndpoint, ModelRequest

__all__ = ["ModelClient", "ModelEndpoint", "ModelError", "ModelRequest", "open_model"]
