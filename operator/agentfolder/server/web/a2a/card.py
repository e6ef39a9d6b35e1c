"""The public agent card."""

from a2a.server.routes import create_agent_card_routes
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    OpenIdConnectSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from starlette.routing import Route

from agentfolder import __version__
from agentfolder.folder.definition import CardSkill, Definition
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.authentication.issuer_urls import discovery_url

CARD_CACHING = "public, max-age=60"


def card_routes(definition: Definition, url: str, authenticator: Authenticator) -> list[Route]:
    async def with_issuers(card: AgentCard) -> AgentCard:
        for number, issuer in enumerate(authenticator.issuers(), 1):
            name = "oidc" if number == 1 else f"oidc-{number}"
            scheme = OpenIdConnectSecurityScheme(open_id_connect_url=discovery_url(issuer))
            card.security_schemes[name].open_id_connect_security_scheme.CopyFrom(scheme)
            # Each requirement is an alternative to the others.
            card.security_requirements.append(SecurityRequirement(schemes={name: StringList()}))
        return card

    card = _agent_card(definition, url)
    return create_agent_card_routes(card, with_issuers, cache_control=CARD_CACHING)


def _agent_card(definition: Definition, url: str) -> AgentCard:
    card = definition.card
    # A2A requires a description, a skill, and a tag on each skill.
    description = card.description or card.name
    skills = card.skills or (CardSkill(definition.name, card.name, description),)
    bearer = SecurityScheme(http_auth_security_scheme=HTTPAuthSecurityScheme(scheme="bearer"))
    return AgentCard(
        name=card.name,
        description=description,
        version=__version__,
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
            for version in ("1.0", "0.3")
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"bearer": bearer},
        security_requirements=[SecurityRequirement(schemes={"bearer": StringList()})],
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[
            AgentSkill(**skill._replace(tags=skill.tags or (skill.id,))._asdict())
            for skill in skills
        ],
    )
