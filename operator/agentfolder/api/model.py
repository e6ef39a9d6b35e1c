"""The spec's `model`: which language model an agent calls, and how."""

import re
from typing import Annotated, Literal

from pydantic import Field

from agentfolder.api.base import HttpUrl, Rule, StrictModel, Word, matching
from agentfolder.api.core import KeyRef

ModelApi = Literal["openai", "openai-responses", "anthropic"]
Tokens = Annotated[int, Field(ge=1, le=2**31 - 1)]
Dollars = Annotated[float, Field(ge=0, le=1e9)]
HeaderValue = Annotated[str, matching("[!-~]([ -~]*[!-~])?", "printable ASCII text", 1024)]

VARIABLE_FIELDS = frozenset({"name", "baseURL", "apiKeySecretRef", "api"})
"""The fields that say which model is called. They reach every runtime as variables."""

_ALIAS = "[!-~]{1,512}"
_HEADER_NAME = "[-_a-zA-Z0-9]{1,128}"
# A key comes from a Secret, never from the spec. The others describe the request itself.
_RESERVED_HEADERS = (
    "accept-encoding|api-key|authorization|connection|content-length|content-type|host"
    "|transfer-encoding|x-api-key"
)


class GenerationSpec(StrictModel):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    """How much the model varies its words, from 0 to 2."""
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    """The share of likely words that it chooses from, from 0 to 1."""
    max_tokens: Tokens | None = None
    """The most tokens in one response, reasoning included."""
    reasoning_effort: Word | None = None
    """How long it reasons, in its provider's words, such as none, low, medium or high."""


class PricesSpec(StrictModel):
    input: Dollars
    """Dollars for a million tokens of input."""
    output: Dollars
    """Dollars for a million tokens of output."""
    cache_write: Dollars | None = None
    """Dollars for a million tokens written to the prompt cache; as input when omitted."""
    cache_read: Dollars | None = None
    """Dollars for a million tokens read from the prompt cache; as input when omitted."""


class ModelSpec(StrictModel):
    name: Word | None = None
    """The model's name at its provider (MODEL)."""
    base_url: HttpUrl | None = Field(default=None, alias="baseURL")
    """The address of the API, such as https://llm.example.com/v1 (MODEL_BASE_URL)."""
    api_key_secret_ref: KeyRef | None = None
    """The Secret key that holds the API key (MODEL_API_KEY). Omitted: the key is empty."""
    api: ModelApi = "openai"
    """The wire format (MODEL_API); openai, which is Chat Completions, when omitted."""
    check: bool = False
    """A starting pod makes one tiny call to the model. A refusal keeps the old pods serving."""
    settings: GenerationSpec | None = None
    """Generation settings, which win over the folder's."""
    context_window: Tokens | None = None
    """The tokens that the model holds. Omitted: from the price tables, or learnt from a refusal."""
    aliases: Annotated[dict[str, Word], Field(max_length=64)] = Field(default_factory=dict)
    """The provider's name for each model name in the folder, such as sonnet: my-large."""
    headers: Annotated[dict[str, HeaderValue], Field(max_length=32)] = Field(default_factory=dict)
    """Headers for each call, not for secrets. {namespace} and {name} stand for the Agent's."""
    prices: PricesSpec | None = None
    """What the model costs. Omitted: from the price tables, if they know the model."""

    rules = (
        Rule(
            "an alias must be ASCII text without spaces, of at most 512 characters",
            f"!has(self.aliases) || self.aliases.all(a, a.matches('^{_ALIAS}$'))",
            lambda model: all(re.fullmatch(_ALIAS, name) for name in model.aliases),
        ),
        Rule(
            "a header's name must be letters, digits, hyphens and underscores",
            f"!has(self.headers) || self.headers.all(h, h.matches('^{_HEADER_NAME}$'))",
            lambda model: all(re.fullmatch(_HEADER_NAME, name) for name in model.headers),
        ),
        Rule(
            f"headers may not set {_RESERVED_HEADERS.replace('|', ', ')}; a key goes in"
            " apiKeySecretRef",
            f"!has(self.headers) || self.headers.all(h, !h.matches('^(?i)({_RESERVED_HEADERS})$'))",
            lambda model: not any(re.fullmatch(_RESERVED_HEADERS, h, re.I) for h in model.headers),
        ),
    )
