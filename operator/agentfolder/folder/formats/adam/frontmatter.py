"""The frontmatter of an agent or subagent, read into values."""

import math
import re
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import CardSkill, RunLimits
from agentfolder.folder.formats.adam.later_versions import (
    LATER_KEYS,
    check_later_keys,
    note_later_keys,
)
from agentfolder.folder.formats.adam.names import SECRET_KEYS, normalized_key
from agentfolder.folder.messages import CURLY_QUOTES, CURLY_QUOTES_FIX
from agentfolder.folder.syntax.fields import MAX_UINT32, Fields, LocatedText, integer_in
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import VARIABLE_NAME, VARIABLE_NAME_RULE

_KEYS = (
    *("name", "description", "tools", "model", "skills", "preload_skills", "limits", "maxTurns"),
    *("vars", "card", "a2a", "auth", "metadata", *LATER_KEYS),
)
_BASE_LIMITS = ("max_turns", "max_tool_calls", "max_output_tokens", "max_history_tokens")
_LIMIT_RANGES: dict[str, tuple[int, int] | None] = {
    **dict.fromkeys(_BASE_LIMITS, (0, MAX_UINT32)),
    "max_minutes": (0, 1440),
    "max_parallel": (1, 32),
    "max_processes": (1, 256),
    "max_open_sessions": (1, 100),
    "max_working_sessions": (1, 32),
    "max_session_rounds": (2, 200),
    "max_inline_upload_bytes": (1, 268_435_456),
    **dict.fromkeys(("command_memory", "command_cpu", "output")),
}
_LIMIT_SPELLINGS = {
    spelling: name
    for name in _LIMIT_RANGES
    for spelling in (name, name[0] + name.title().replace("_", "")[1:])
}
_CARD_SKILL_TEXTS = ("id", "name", "description")


class AgentFrontmatter(NamedTuple):
    model: str | None
    """None inherits."""
    tools: list[LocatedText] | None
    skills: list[LocatedText] | None
    """None selects all."""
    preload_skills: list[LocatedText]
    limits: RunLimits
    variables: dict[str, LocatedText | None] | None
    """A value is None where it is in error, and so is the whole."""
    card: Fields
    card_skills: tuple[CardSkill, ...]


def read_frontmatter(fields: Fields) -> AgentFrontmatter:
    _check_keys(fields)
    check_later_keys(fields)
    fields.section("metadata")
    skills = fields.value("skills")
    card = fields.section("card")
    card.warn_of_unknown(("name", "description", "skills", "extended"))
    _check_extended_card(card)
    return AgentFrontmatter(
        model=_model(fields),
        tools=fields.names("tools"),
        skills=None if skills and skills.text.strip() == "all" else fields.names("skills"),
        preload_skills=fields.words("preload_skills") or [],
        limits=_limits(fields),
        variables=_variables(fields),
        card=card,
        card_skills=_card_skills(card),
    )


def check_model_alias(fields: Fields, alias: str | None) -> None:
    if alias and (not alias.isprintable() or " " in alias):
        fields.error(
            FolderCode.INVALID_MODEL, "model", "holds white space; write the model's alias"
        )
    elif alias and CURLY_QUOTES.search(alias):
        fields.warn(FolderCode.INVALID_MODEL, "model", f"keeps its quotes; {CURLY_QUOTES_FIX}")


def _check_keys(fields: Fields) -> None:
    for key in fields:
        if normalized_key(key) in (*SECRET_KEYS, "baseurl"):
            fix = "set the model's address and key on the Agent (spec.model)"
            fields.error(
                FolderCode.SECRET_IN_FILE, key, f"does not belong in a file; remove it and {fix}"
            )
        elif key in ("mcpServers", "mcp-servers"):
            fields.warn(
                FolderCode.MISPLACED_KEY, key, "is ignored here; move the servers to mcp.json"
            )
        elif key not in _KEYS:
            fields.unknown(key, _KEYS)


def _model(fields: Fields) -> str | None:
    if (text := fields.text("model")) is None:
        return None
    alias = text.strip()
    if not alias:
        fields.error(
            FolderCode.INVALID_MODEL, "model", "is empty; write an alias, or remove the key"
        )
    elif "://" in alias:
        message = "is a URL; write an alias, and set the address in the Agent's spec.model.baseURL"
        fields.error(FolderCode.INVALID_MODEL, "model", message)
    elif alias != "inherit":
        return alias
    return None


def _limits(fields: Fields) -> RunLimits:
    section = fields.section("limits")
    section.warn_of_unknown(_LIMIT_SPELLINGS)
    given: dict[str, int | None] = {}
    for key in section:
        if (name := _LIMIT_SPELLINGS.get(key)) is None:
            continue
        if name in given:
            section.error(
                FolderCode.DUPLICATE_KEY, key, f"sets {name} a second time; keep one spelling"
            )
        bounds = _LIMIT_RANGES[name]
        given[name] = section.integer(key, *bounds) if bounds else None
        if name not in _BASE_LIMITS:
            note_later_keys(section, key)
        elif name == "max_output_tokens" and given[name] == 0:
            message = "later versions of the adam image refuse a max_output_tokens of 0"
            fields.file.adam_may_differ(section.line(key), message)
    numbers = {name: number for name, number in given.items() if number is not None}
    turns = fields.integer("maxTurns")
    if turns is not None and numbers.setdefault("max_turns", turns) != turns:
        fields.warn(FolderCode.DUPLICATE_KEY, "maxTurns", "loses to limits.max_turns; keep one")
    default = RunLimits()
    return RunLimits(
        numbers.get("max_turns", default.max_turns),
        numbers.get("max_tool_calls", default.max_tool_calls),
        numbers.get("max_output_tokens", default.max_output_tokens) or None,
        numbers.get("max_history_tokens", default.max_history_tokens) or None,
        output_limit_is_default="max_output_tokens" not in numbers,
    )


def _variables(fields: Fields) -> dict[str, LocatedText | None] | None:
    section = fields.section("vars")
    variables: dict[str, LocatedText | None] = {}
    for name, node in section.node.entries.items():
        variables[name] = None
        if not VARIABLE_NAME.fullmatch(name):
            section.error(
                FolderCode.INVALID_NAME, name, f"is an invalid name; {VARIABLE_NAME_RULE}"
            )
        elif (text := _variable_text(node)) is None:
            section.wrong_type(name, "text in quotes, a finite number, true or false")
        else:
            variables[name] = LocatedText(text, section.line(name))
    return None if fields.is_wrong("vars") else variables


def _variable_text(node: Node) -> str | None:
    if node.kind is NodeKind.NUMBER:
        return _number_text(node.text)
    if node.kind is NodeKind.BOOLEAN:
        return node.text.lower()
    if node.kind is NodeKind.NULL:
        return ""
    return node.text if node.is_scalar else None


def _number_text(text: str) -> str | None:
    """As upstream prints it: in plain decimals, with no needless zero."""
    if (whole := integer_in(text)) is not None:
        return str(whole)
    if text.lower().endswith((".inf", ".nan")):
        return None
    if re.search("[_xob]", text.lower()) or text.lstrip("+-").isdigit():
        return text
    if not math.isfinite(number := float(text)):
        return None
    from decimal import Decimal  # slow to import, and seldom needed

    return f"{Decimal(repr(number)):f}".removesuffix(".0")


def _check_extended_card(card: Fields) -> None:
    note_later_keys(card, "extended")
    extended = card.section("extended")
    extended.warn_of_unknown(("description", "skills"))
    extended.text("description")
    _card_skills(extended)


def _card_skills(card: Fields) -> tuple[CardSkill, ...]:
    return tuple(map(_card_skill, card.sections("skills")))


def _card_skill(fields: Fields) -> CardSkill:
    fields.warn_of_unknown((*_CARD_SKILL_TEXTS, "tags", "examples"))
    for key in _CARD_SKILL_TEXTS:
        if key not in fields:
            message = f'a skill of the card has no "{key}"; add it'
            fields.file.error(FolderCode.MISSING_KEY, fields.line(key), message)
    identifier, name, description = (fields.word(key) or "" for key in _CARD_SKILL_TEXTS)
    tags, examples = (
        tuple(item.text for item in fields.words(key) or ()) for key in ("tags", "examples")
    )
    return CardSkill(identifier, name, description, tags, examples)
