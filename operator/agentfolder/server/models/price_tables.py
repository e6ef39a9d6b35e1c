"""A model's prices and context window, from the tables that ship with genai-prices."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from agentfolder.server.conversation import TokenUsage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


class Prices(NamedTuple):
    """A model's prices, in dollars for a million tokens."""

    input: float
    output: float
    cache_write: float
    cache_read: float

    def of(self, usage: TokenUsage) -> float:
        counts: dict[str, int] = usage.model_dump()
        return (
            sum(counts[kind] * price for kind, price in zip(self._fields, self, strict=True)) / 1e6
        )


def listed_cost(names: Iterable[str], url: str, usage: TokenUsage) -> float | None:
    """The cost in dollars, by the first of a model's names that is listed."""
    listing = next(filter(None, (_look_up(name, url, usage) for name in names if name)), None)
    return float(listing.total_price) if listing else None


def listed_window(name: str, url: str) -> int | None:
    listing = _look_up(name, url, TokenUsage())
    return listing.model.context_window if listing else None


def _look_up(name: str, url: str, usage: TokenUsage) -> "PriceCalculation | None":
    """The listing at that address's provider, or else at the model's maker, as for a gateway."""
    import genai_prices  # A role without workers has no use for it.

    counts = genai_prices.Usage(
        input_tokens=usage.total - usage.output,
        output_tokens=usage.output,
        cache_write_tokens=usage.cache_write,
        cache_read_tokens=usage.cache_read,
    )
    with suppress(LookupError):
        return genai_prices.calc_price(counts, name, provider_api_url=url)
    with suppress(LookupError):
        return genai_prices.calc_price(counts, name.rpartition("/")[2])
    with suppress(LookupError):
        if "anthropic." in name:  # As Bedrock names Claude, at addresses that the tables lack.
            return genai_prices.calc_price(counts, name, provider_id="aws")
    return None
