"""The settings of a project, and the one setting of a plugin."""

from collections.abc import Mapping
from typing import NamedTuple

from agentfolder.folder.checks.credentials import looks_like_credential
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import NOTHING, ToolRule
from agentfolder.folder.formats.agent_files import SETTINGS_FILES
from agentfolder.folder.formats.claude_code.parts.hooks import report_misplaced_events
from agentfolder.folder.formats.claude_code.parts.scope import (
    Scope,
    misspelt,
    model_alias,
    warn_of_no_effect,
)
from agentfolder.folder.formats.claude_code.parts.tool_rules import read_rules
from agentfolder.folder.messages import did_you_mean, quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.nodes import NodeKind
from agentfolder.folder.syntax.templates import VARIABLE_NAME, VARIABLE_NAME_RULE

_KEYS = (
    *("permissions", "hooks", "env", "model", "agent", "disableAllHooks", "skillOverrides"),
    *("disableSkillShellExecution", "disabledMcpjsonServers", "claudeMdExcludes"),
)
_HARMLESS_KEYS = ("enabledMcpjsonServers", "agents", "models", "mode")
_WITHOUT_EFFECT = ("enabledPlugins", "statusLine", "sandbox", "outputStyle", "apiKeyHelper")
_IN_SPEC = {"permissions": "spec.tools.deny", "env": "spec.env"}
_PERMISSION_KEYS = (
    *("deny", "ask", "allow", "defaultMode", "additionalDirectories"),
    *("disableBypassPermissionsMode", "disableAutoMode"),
)
_WORDS_FOR_DENY = ("deny", "denied", "denyList", "disallow", "disallowedTools", "deniedTools")
_RULE_LISTS = {"ask": "ask", **dict.fromkeys((*_WORDS_FOR_DENY, "block", "blocked"), "deny")}


class ProjectSettings(NamedTuple):
    """`settings.json` and `settings.local.json` together: lists add up, and the local file wins."""

    files: tuple[Fields, ...] = ()
    deny: tuple[ToolRule, ...] = ()
    ask: tuple[ToolRule, ...] = ()
    env: Mapping[str, str] = NOTHING

    def owner_of(self, key: str) -> Fields | None:
        """The file whose value of the key counts."""
        return next((file for file in reversed(self.files) if key in file), None)

    def is_on(self, key: str) -> bool:
        return bool((owner := self.owner_of(key)) and owner.boolean(key))

    def texts(self, key: str) -> list[str]:
        return [text for file in self.files for text, _ in file.texts(key) or ()]

    def text_map(self, key: str) -> dict[str, str]:
        return {name: item.text for f in self.files for name, item in f.text_map(key).items()}

    @property
    def model_alias(self) -> str | None:
        return model_alias(owner) if (owner := self.owner_of("model")) else None


def read_project_settings(scope: Scope) -> ProjectSettings:
    files = tuple(fields for path in SETTINGS_FILES if (fields := scope.json(path)))
    rules: dict[str, tuple[ToolRule, ...]] = {"deny": (), "ask": ()}
    env: dict[str, str] = {}
    for fields in files:
        _check_keys(fields)
        permissions = fields.section("permissions")
        _check_permission_keys(permissions)
        for key in rules:
            rules[key] += read_rules(scope, fields.file, permissions.texts(key) or ())
        env |= _variables(fields.section("env"))
    return ProjectSettings(files, rules["deny"], rules["ask"], env)


def warn_of_misspelt_overrides(settings: ProjectSettings, skills: tuple[str, ...]) -> None:
    """Only slips are reported: `skillOverrides` may also name skills of the user's own machine."""
    known = set(skills)
    for fields in settings.files:
        for name, (_, line) in fields.text_map("skillOverrides").items():
            if name not in known and (meant := misspelt(fields.file, name, skills)):
                message = f'unknown skill {quoted(name)} in "skillOverrides"; {did_you_mean(meant)}'
                fields.file.warn(FolderCode.UNKNOWN_SKILL, line, message)


def read_plugin_settings(scope: Scope) -> ProjectSettings:
    """Of a plugin's `settings.json`, only `agent` counts."""
    if (fields := scope.json("settings.json")) is None:
        return ProjectSettings()
    ignored = (*_KEYS, *_WITHOUT_EFFECT, "subagentStatusLine")
    where = "in a plugin's settings"
    warn_of_no_effect(fields, (key for key in ignored if key not in ("agent", *_IN_SPEC)), where)
    for key, field in _IN_SPEC.items():
        warn_of_no_effect(fields, (key,), where, fix=f"set {field} on the Agent")
    return ProjectSettings((fields,))


def _check_keys(fields: Fields) -> None:
    warn_of_no_effect(fields, _WITHOUT_EFFECT)
    report_misplaced_events(fields)
    for key in fields:
        if key in _KEYS or key in _HARMLESS_KEYS:
            continue
        if key in _RULE_LISTS:
            message = f'guards nothing here; move it to "{_RULE_LISTS[key]}" in "permissions"'
            _report_guard(fields, FolderCode.MISPLACED_KEY, key, message)
        elif key == "mcpServers":
            fields.warn(FolderCode.MISPLACED_KEY, key, "is ignored here; move it to .mcp.json")
        elif key == "ignorePatterns":
            message = 'hides nothing; write Read(pattern) in "permissions.deny"'
            fields.warn(FolderCode.NO_EFFECT, key, message)
        elif meant := misspelt(fields.file, key, _KEYS):
            message = f"is ignored; {did_you_mean(meant)}"
            if meant in ("permissions", "hooks"):
                _report_guard(fields, FolderCode.UNKNOWN_KEY, key, message)
            else:
                fields.warn(FolderCode.UNKNOWN_KEY, key, message)


def _check_permission_keys(permissions: Fields) -> None:
    warn_of_no_effect(permissions, ("additionalDirectories",))
    if (permissions.value("defaultMode") or permissions.node).text in ("plan", "dontAsk"):
        message = 'limits nothing in a server; list what the agent may not do in "deny"'
        permissions.warn(FolderCode.NO_EFFECT, "defaultMode", message)
    for key in permissions:
        if key in _PERMISSION_KEYS or key.startswith(("_", "$", "/", "allow")):
            continue
        if meant := misspelt(permissions.file, key, _RULE_LISTS):
            message = f'is ignored, so its rules guard nothing; write "{_RULE_LISTS[meant]}"'
            _report_guard(permissions, FolderCode.UNKNOWN_KEY, key, message)
        else:
            permissions.unknown(key, _PERMISSION_KEYS)


def _report_guard(fields: Fields, code: FolderCode, key: str, message: str) -> None:
    """An error, unless the key holds nothing that could guard."""
    node = fields.node.entries[key]
    if node.kind is NodeKind.MAP:
        holds_guard = any(name != "allow" for name in node.entries)
    else:
        holds_guard = bool(node.items) if node.kind is NodeKind.LIST else node.kind is NodeKind.TEXT
    (fields.error if holds_guard else fields.warn)(code, key, message)


def _variables(env: Fields) -> dict[str, str]:
    variables = {}
    for name in env:
        if (node := env.value(name)) is None:
            continue
        if not VARIABLE_NAME.fullmatch(name):
            env.warn(FolderCode.INVALID_NAME, name, f"is left out; {VARIABLE_NAME_RULE}")
        elif not node.is_scalar or "\0" in node.text:
            env.warn(FolderCode.WRONG_TYPE, name, "is left out; write text, in quotes")
        else:
            variables[name] = node.text
            if looks_like_credential(name, node.text):
                message = "looks like a credential; remove it, and set it in spec.env from a Secret"
                env.warn(FolderCode.SECRET_IN_FILE, name, message)
    return variables
