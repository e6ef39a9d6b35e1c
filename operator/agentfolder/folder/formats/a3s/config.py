"""The settings in `agent.acl`: the model, the limits, and where else skills are."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from agentfolder.folder.checks.server_secrets import MODEL_KEY, SERVER_SECRETS
from agentfolder.folder.checks.urls import check_url
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import NOTHING, PUBLIC_MODEL_URLS, FolderModel, RunLimits
from agentfolder.folder.formats.a3s.acl import Attribute, Block, Call
from agentfolder.folder.messages import quoted
from agentfolder.folder.requirements import Address, VariableNeed, VariableUse
from agentfolder.folder.syntax.fields import MAX_UINT32
from agentfolder.folder.syntax.templates import (
    VARIABLE_NAME,
    VARIABLE_NAME_RULE,
    Template,
    VariableReference,
    literal,
)

_API_KEY = ("api_key", "apiKey")
_BASE_URL = ("base_url", "baseUrl")
_SKILL_DIRECTORIES = ("skill_dirs", "skills")
_SUPPORTED = ("default_model", "max_tool_rounds", "thinking_budget", *_SKILL_DIRECTORIES)
_BLOCKS_OF_9_1 = ("agent", "scripts", "schedules")
_DEFAULT_LIMITS = RunLimits(max_tool_calls=None)


class AclConfig(NamedTuple):
    model: FolderModel | None = None
    limits: RunLimits = _DEFAULT_LIMITS
    generation: Mapping[str, Any] = NOTHING
    skill_directories: tuple[str, ...] = ()


def read_config(file: FileContext, root: Block) -> AclConfig | None:
    """The settings; None for A3S 9.1, whose other files follow other rules too."""
    if block := next((block for block in root.blocks if block.name in _BLOCKS_OF_9_1), None):
        message = (
            f"the {block.name} block belongs to the 9.1 generation of A3S, which is not served; "
            "write the 8.x layout, with default_model and providers here"
        )
        file.error(FolderCode.UNSUPPORTED_VERSION, block.line, message)
        return None
    _note_unsupported(file, root)
    providers = _blocks_by_label(file, root, "providers")
    models = {name: _blocks_by_label(file, block, "models") for name, block in providers.items()}
    _warn_of_literal_keys(file, root)
    model, declaration = _default_model(file, root, providers, models) or (None, None)
    limits = _DEFAULT_LIMITS._replace(
        max_turns=_count(root, "max_tool_rounds") or _DEFAULT_LIMITS.max_turns,
        max_output_tokens=_output_limit(declaration) or _DEFAULT_LIMITS.max_output_tokens,
        output_limit_is_default=not _output_limit(declaration),
    )
    budget = _count(root, "thinking_budget")
    generation = {"thinking_budget": budget} if budget else NOTHING
    return AclConfig(model, limits, generation, _skill_directories(root))


def _note_unsupported(file: FileContext, root: Block) -> None:
    for name, attribute in root.attributes.items():
        if name not in _SUPPORTED:
            file.no_effect(attribute.line, quoted(name))
    for block in root.blocks:
        if block.name == "mcp_servers":
            file.no_effect(block.line, quoted(block.name), "describe the server in tools/<name>.md")
        elif block.name != "providers":
            file.no_effect(block.line, quoted(block.name))


def _blocks_by_label(file: FileContext, parent: Block, name: str) -> dict[str, Block]:
    blocks = [block for block in parent.blocks if block.name == name]
    for block in blocks:
        if not block.labels:
            message = f'a {name} block has no label; write {name} "<name>" {{ ... }}'
            file.error(FolderCode.MISSING_KEY, block.line, message)
    return {block.labels[0]: block for block in blocks if block.labels}


def _warn_of_literal_keys(file: FileContext, block: Block) -> None:
    for name in _API_KEY:
        if (key := block.attributes.get(name)) and key.value and isinstance(key.value, str):
            message = f'{name} is written in the file; use env("NAME") and a Secret'
            file.warn(FolderCode.SECRET_IN_FILE, key.line, message)
    for inner in block.blocks:
        _warn_of_literal_keys(file, inner)


def _default_model(
    file: FileContext, root: Block, providers: dict[str, Block], models: dict[str, dict[str, Block]]
) -> tuple[FolderModel, Block] | None:
    choice, line = root.attributes.get("default_model", Attribute(None, 1))
    if isinstance(choice, Call):
        file.no_effect(line, "a default_model from env()", "name the model on the Agent")
    if not isinstance(choice, str):
        return None
    provider, _, name = choice.partition("/")
    if not provider or not name:
        problem = 'must be "provider/model"; write both'
    elif provider not in providers:
        fix = file.suggest(provider, providers, "add a providers block for it")
        problem = f"names the provider {quoted(provider)}, which is not declared; {fix}"
    elif name not in models[provider]:
        fix = file.suggest(name, models[provider], "add a models block for it")
        problem = f"names the model {quoted(name)}, which its provider does not declare; {fix}"
    else:
        declaration = models[provider][name]
        return _model(file, providers[provider], declaration), declaration
    file.error(FolderCode.INVALID_MODEL, line, f"default_model {problem}")
    return None


def _model(file: FileContext, provider: Block, model: Block) -> FolderModel:
    owner = f"provider {quoted(provider.labels[0])}"
    key, _ = _setting(file, owner, (model, provider), _API_KEY)
    if key is None:
        message = f'{owner} has no api_key; add api_key = env("NAME")'
        file.error(FolderCode.MISSING_KEY, provider.line, message)
    url, line = _setting(file, owner, (model, provider), _BASE_URL)
    if url is not None:
        check_url(file, line, owner, url, None)
    is_anthropic = provider.labels[0] in ("anthropic", "claude")
    own = FolderModel(
        model.labels[0], "anthropic" if is_anthropic else "openai", url, key or Template()
    )
    if url is None or not url.parts:
        url, line = literal(PUBLIC_MODEL_URLS[own.api]), provider.line
    file.context.model_address = Address(url, file.path, line, owner)
    return own


def _setting(
    file: FileContext, owner: str, blocks: tuple[Block, ...], spellings: tuple[str, ...]
) -> tuple[Template | None, int]:
    """The first that is text or `env("NAME")`. Upstream ignores any other value."""
    for value, line in (b.attributes[s] for b in blocks for s in spellings if s in b.attributes):
        match value:
            case str():
                return literal(value), line
            case Call("env", [str(name), *_]) if not VARIABLE_NAME.fullmatch(name):
                message = f"env() takes a variable's name, not its value; {VARIABLE_NAME_RULE}"
                file.error(FolderCode.INVALID_REFERENCE, line, message)
                return Template((VariableReference(""),)), line  # not None, which is a second error
            case Call("env", [str(name), *fallback]):
                if fallback:
                    message = "env() has no fallback; remove its second argument"
                    file.warn(FolderCode.INVALID_REFERENCE, line, message)
                need = VariableNeed(name, file.path, line, owner, spellings is _API_KEY)
                file.context.model_variables.append(need)
                # A model is meant to get the model's key, and none of the server's other secrets.
                if spellings is not _API_KEY or SERVER_SECRETS.get(name, MODEL_KEY) != MODEL_KEY:
                    file.context.variable_uses.append(VariableUse(name, file.path, line, owner))
                return Template((VariableReference(name),)), line
    return None, 1


def _count(block: Block, name: str) -> int | None:
    value, _ = block.attributes.get(name, Attribute(None, 1))
    return int(min(value, MAX_UINT32)) if isinstance(value, float) and value >= 0 else None


def _output_limit(model: Block | None) -> int | None:
    if model is None:
        return None
    limit, _ = model.attributes.get("limit", Attribute(None, 1))
    return (isinstance(limit, Block) and _count(limit, "output")) or _count(model, "maxTokens")


def _skill_directories(root: Block) -> tuple[str, ...]:
    paths: list[str] = []
    for name in _SKILL_DIRECTORIES:
        value, _ = root.attributes.get(name, Attribute(None, 1))
        paths += [p for p in (value if isinstance(value, list) else [value]) if isinstance(p, str)]
    return tuple(paths)
