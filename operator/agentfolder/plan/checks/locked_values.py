"""The value at which a profile locks a field, as far as a finding may show it."""

import json
import re
from typing import Any

from agentfolder.folder.messages import printable
from agentfolder.plan.agent import Agent, value_at

# Free text, in which people do write secrets. `pod.volumes` has it in a driver's options.
_HIDDEN_FIELDS = frozenset({"annotations", "env", "headers", "sidecars", "volumes"})
# An MCP server's address may hold a key in its login, path or query.
_URL = re.compile(r"(\w+://)(?:[^/?#]*@)?([-.\w]+(?::[0-9]+)?)(?:[/?#][^@]*)?")
_MAX_LENGTH = 300


def locked_value(agent: Agent, lock: str) -> str:
    """The words that follow "locks FIELD" in a message."""
    value = value_at(agent.profile.defaults.as_json(), lock) if agent.profile else None
    if value is None:
        return ", which it leaves unset"
    shown = _without_secrets(value, lock.rpartition(".")[2])
    return f" to {printable(json.dumps(shown, ensure_ascii=False), _MAX_LENGTH)}"


def _without_secrets(value: Any, field: str) -> Any:
    if field in _HIDDEN_FIELDS and isinstance(value, dict):
        return dict.fromkeys(value, "...")
    if field in _HIDDEN_FIELDS and isinstance(value, list):
        return [
            each["name"] if isinstance(each, dict) and "name" in each else "..." for each in value
        ]
    if isinstance(value, dict):
        return {key: _without_secrets(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, field) for item in value]
    if field == "url" and isinstance(value, str):
        url = _URL.fullmatch(value)
        return f"{url[1]}{url[2]}/..." if url else "..."
    if field.endswith("URL") and isinstance(value, str):
        return re.sub(r"\?.*", "?...", value)
    return value
