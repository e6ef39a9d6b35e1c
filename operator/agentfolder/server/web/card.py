"""The public agent card."""

from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)

from agentfolder import __version__
from agentfolder.folder.definition import CardSkill, Definition


def agent_card(definition: Definition, url: str) -> AgentCard:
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
