"""The URLs of an agent card, and of the endpoint that it advertises."""

from urllib.parse import urlsplit

CARD_PATH = ".well-known/agent-card.json"


def card_urls(address: str) -> list[str]:
    """The URLs to try, in order. An address with a path may be the card's or the agent's."""
    parts = urlsplit(address)
    if parts.path.endswith(".json"):
        return [address]
    prefix = parts.path.rstrip("/")
    well_known = parts._replace(path=f"{prefix}/{CARD_PATH}").geturl()
    return [address, well_known] if prefix else [well_known]


def at_card_origin(advertised: str, card_url: str) -> str:
    """The URL that a card advertises, moved to the origin from which the card came."""
    target, card = urlsplit(advertised), urlsplit(card_url)
    path = target.path or "/"
    if path == "/" and target.netloc != card.netloc and card.path.endswith(f"/{CARD_PATH}"):
        # The agent believes that it has a host to itself, but a gateway serves it under a path.
        path = card.path.removesuffix(CARD_PATH)
    return card._replace(path=path, query=target.query, fragment="").geturl()
