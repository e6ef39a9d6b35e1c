"""The owner of each token of A2A_BEARER_TOKENS, which stays with it wherever it moves."""

import secrets
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from agentfolder.server.store.database import execute

FIRST_OWNER = "0"


class TokenList(BaseModel, frozen=True):
    """The tokens that an agent's servers have seen, as digests."""

    places: tuple[str, ...] = ()
    """The latest list. A blank keeps its place, as an empty text."""
    owners: dict[str, str] = {}

    def followed_by(self, places: Sequence[str]) -> "TokenList":
        """The state after the list was edited."""
        if not self.places:
            # Release 0.1.0 stored runs under a token's position among those that are not blank.
            numbered = list(enumerate(filter(None, places)))
            return TokenList(places=tuple(places), owners={d: str(n) for n, d in numbered[::-1]})
        owners = dict(self.owners)
        replaced = dict(enumerate(self.places))
        for place, digest in enumerate(places):
            if digest and digest not in owners:
                old = replaced.get(place)
                is_rotation = old and old not in places
                owners[digest] = owners[old] if old and is_rotation else secrets.token_hex(6)
        return TokenList(places=tuple(places), owners=owners)


def owners_of(connection: Connection, agent: str, places: Sequence[str]) -> dict[str, str]:
    """Store a server's list of digests, and return the owner of each."""
    stored = execute(
        connection,
        """INSERT INTO agentfolder_tokens AS old (agent, tokens) VALUES (:agent, '{}')
        ON CONFLICT (agent) DO UPDATE SET tokens = old.tokens RETURNING tokens""",
        agent=agent,
    ).scalar_one()
    current = TokenList.model_validate_json(stored).followed_by(places)
    sql = "UPDATE agentfolder_tokens SET tokens = :tokens WHERE agent = :agent"
    execute(connection, sql, agent=agent, tokens=current.model_dump_json())
    return current.owners


def first_owner(connection: Connection, agent: str) -> str:
    """The owner of the first token in the latest list."""
    sql = "SELECT tokens FROM agentfolder_tokens WHERE agent = :agent"
    known = TokenList.model_validate_json(execute(connection, sql, agent=agent).scalar() or "{}")
    return next((known.owners[digest] for digest in known.places if digest), FIRST_OWNER)
