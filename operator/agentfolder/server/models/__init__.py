"""Calls to language models, through pydantic-ai's direct API."""

from agentfolder.server.models.client import Model, open_model
from agentfolder.server.models.errors import ModelError
from agentfolder.server.models.request import Endpoint, ModelRequest

__all__ = ["Endpoint", "Model", "ModelError", "ModelRequest", "open_model"]
