"""The public agent card."""

from collections.abc import Sequence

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
from agentfolder.server.attachments import MEDIA_TYPES
from agentfolder.server.authentication.issuer_urls import discovery_url
from agentfolder.server.web.adapter import ServedAgent

CARD_CACHING = "public, max-age=60"


def card_routes(agent: ServedAgent) -> list[Route]:
    async def with_issuers(card: AgentCard) -> AgentCard:
        for number, issuer in enumerate(agent.authenticator.issuers(), 1):
            name = "oidc" if number == 1 else f"oidc-{number}"
            scheme = OpenIdConnectSecurityScheme(open_id_connect_url=discovery_url(issuer))
            card.security_schemes[name].open_id_connect_security_scheme.CopyFrom(scheme)
            # Each requirement is an alternative to the others.
            card.security_requirements.append(SecurityRequirement(schemes={name: StringList()}))
        return card

    input_modes = MEDIA_TYPES if agent.settings.max_attachment_bytes else ("text/plain",)
    card = _agent_card(agent.definition, agent.url, input_modes)
    return create_agent_card_routes(card, with_issuers, cache_control=CARD_CACHING)


def _agent_card(definition: Definition, url: str, input_modes: Sequence[str]) -> AgentCard:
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
        default_input_modes=input_modes,
        default_output_modes=["text/plain"],
        skills=[
            AgentSkill(**skill._replace(tags=skill.tags or (skill.id,))._asdict())
            for skill in skills
        ],
    )
