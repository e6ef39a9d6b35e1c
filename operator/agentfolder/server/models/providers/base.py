"""The base class of the providers, which makes one streamed request through pydantic-ai."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, cast

import httpx2
from pydantic_ai import direct, exceptions, models
from pydantic_ai import messages as ai
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from agentfolder.api.model import ModelApi
from agentfolder.server.conversation import Reply
from agentfolder.server.models.adjustments import Adjustments
from agentfolder.server.models.errors import UNREADABLE, ModelError, connection_error, status_error
from agentfolder.server.models.messages import to_messages, to_reply
from agentfolder.server.models.providers.transport import KEY_HEADERS
from agentfolder.server.models.request import ModelRequest
from agentfolder.server.outbound_http import HostRefusedError, causes
from agentfolder.typedefs import Json

# Tools' schemas are portable already, and a transformer may refuse one.
COMMON_PROFILE: Json = {"json_schema_transformer": None}


class Provider(ABC):
    """An SDK's client, with pydantic-ai's models and settings for it."""

    @abstractmethod
    def model(self, name: str, api: ModelApi) -> models.Model: ...

    @abstractmethod
    def settings(self, request: ModelRequest, adjustments: Adjustments) -> Json: ...

    def reasons_by_default(self, name: str, api: ModelApi) -> bool:
        return self.model(name, api).profile.get("thinking_enabled_by_default", False)

    async def stream_reply(
        self, request: ModelRequest, adjustments: Adjustments, on_text: Callable[[str], None]
    ) -> Reply:
        """Sends the request once. Raises ModelError."""
        model = self.model(request.model, adjustments.api)
        messages = to_messages(request, adjustments, model.system)
        settings = self.settings(request, adjustments)
        settings["extra_headers"] = {KEY_HEADERS: " ".join(adjustments.key_headers)}
        tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=tool.parameters,
                strict=False,
            )
            for tool in request.tools
        ]
        try:
            async with direct.model_request_stream(
                model,
                messages,
                model_settings=cast(ModelSettings, settings),
                model_request_parameters=models.ModelRequestParameters(function_tools=tools),
                instrument=False,
            ) as stream:
                async for event in stream:
                    if text := _new_text(event):
                        on_text(text)
            return to_reply(stream.get(), adjustments.api, request.model)
        except Exception as error:  # The SDKs check no event, so a wrong one can raise anything.
            raise _model_error(error) from None


def _new_text(event: Any) -> str:
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)):
            return text
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
            return text
    return ""


def _model_error(error: Exception) -> ModelError:
    """Our error for the root cause, which the SDKs and pydantic-ai have wrapped."""
    for cause in causes(error):
        response = getattr(cause, "response", None)
        if isinstance(cause, ModelError):
            return cause
        if isinstance(response, httpx2.Response) and not response.is_success:
            return status_error(response)
        if isinstance(cause, HostRefusedError):
            return ModelError(f"The model was not called: {cause}.")
        if isinstance(cause, httpx2.TransportError | OSError):
            return connection_error(cause)
        if isinstance(cause, UnicodeEncodeError):
            return ModelError("The conversation holds text that is not valid Unicode.")
    if isinstance(error, exceptions.UserError):
        return ModelError(f"The request does not suit this model: {error}")
    return ModelError(UNREADABLE)
