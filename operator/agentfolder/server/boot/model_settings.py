"""Read the model's settings from the variables, `--values` and the folder."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args
from urllib.parse import quote

from agentfolder.api.model import ModelApi, ModelSpec, PricesSpec
from agentfolder.folder.definition import Definition, FolderModel
from agentfolder.folder.report import Report
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.variables import Variables
from agentfolder.server.conversation import TokenUsage
from agentfolder.server.loop.settings import ModelSettings
from agentfolder.server.models import ModelEndpoint
from agentfolder.server.models.price_tables import Prices, listed_cost

APIS: dict[str, ModelApi] = {api: api for api in get_args(ModelApi)}


def read_model_settings(
    variables: Variables, arguments: ServeArguments, report: Report, *, priced_for: str | None
) -> ModelSettings:
    """`priced_for` names a setting that cannot do without the models' prices."""
    definition, spec = report.definition, arguments.model
    if variables.text("MODEL") or not report.requirements.names_model:
        name, endpoint = _model_from_variables(variables, arguments.is_local)
        variables.require_listed("MODEL_BASE_URL", endpoint.base_url or "", arguments.hosts)
    else:
        own = definition.model if definition else None
        name, endpoint = _model_from_folder(variables, spec, own)
        if own:
            variables.require_listed("base_url", endpoint.url, arguments.hosts)
    # In a cluster the operator has filled these in.
    agent = quote(definition.name) if definition else ""
    headers = {
        header: value.replace("{namespace}", "local").replace("{name}", agent)
        for header, value in spec.headers.items()
    }
    settings = ModelSettings(
        name=name,
        endpoint=replace(endpoint, headers=headers, context_window=spec.context_window),
        timeout_seconds=variables.number("MODEL_TIMEOUT_SECS", 1, 600),
        prices=_spec_prices(spec.prices) if spec.prices else _variable_prices(variables),
        aliases=spec.aliases,
        generation=spec.settings.model_dump(exclude_none=True) if spec.settings else {},
        check=spec.check,
        ready_marker=arguments.ready_marker,
    )
    if priced_for and settings.prices is None and definition:
        _require_listed_prices(variables, settings, definition, priced_for)
    return settings


def _model_from_variables(variables: Variables, is_local: bool) -> tuple[str, ModelEndpoint]:
    model = variables.require("MODEL", "the name of the model")
    variables.require("MODEL_BASE_URL", "the model's URL, like https://llm.example.com/v1")
    key = variables.text("MODEL_API_KEY")
    if not is_local and "MODEL_API_KEY" not in variables.environment:
        variables.refuse("MODEL_API_KEY", "is not set; set it, to nothing if no key is needed")
    api = variables.choice("MODEL_API", APIS, APIS["openai"])
    return model, ModelEndpoint(api, variables.url("MODEL_BASE_URL"), key)


def _model_from_folder(
    variables: Variables, spec: ModelSpec, own: FolderModel | None
) -> tuple[str, ModelEndpoint]:
    if own is None:  # The folder has errors, so the server will not start.
        return "", ModelEndpoint("openai", None, "")
    base_url = own.base_url.expand(variables.environment) if own.base_url else None
    api = spec.api if (own.api, spec.api) == ("openai", "openai-responses") else own.api
    endpoint = ModelEndpoint(api, base_url, own.api_key.expand(variables.environment))
    return spec.aliases.get(own.name, own.name), endpoint


def _spec_prices(given: PricesSpec) -> Prices:
    cached = (
        given.input if each is None else each for each in (given.cache_write, given.cache_read)
    )
    return Prices(given.input, given.output, *cached)


def _variable_prices(variables: Variables) -> Prices | None:
    names = [f"MODEL_PRICE_{kind.upper()}" for kind in Prices._fields]
    if not any(map(variables.text, names)):
        return None
    for name in names[:2]:
        variables.require(name, "the dollars for a million tokens, which the cost of a run needs")
    input_price, output_price = (variables.number(name, 0, 0.0) for name in names[:2])
    cached = (variables.number(name, 0, input_price) for name in names[2:])
    return Prices(input_price, output_price, *cached)


def _require_listed_prices(
    variables: Variables, settings: ModelSettings, root: Definition, setting: str
) -> None:
    names = _model_names(settings, root, settings.name)
    if any(listed_cost([name], settings.endpoint.url, TokenUsage()) is None for name in names):
        what = (
            f"the dollars for a million tokens, or set model.prices: {setting} needs "
            "them for a model that the price tables do not list"
        )
        for variable in ("MODEL_PRICE_INPUT", "MODEL_PRICE_OUTPUT"):
            variables.require(variable, what)


def _model_names(settings: ModelSettings, definition: Definition, parent: str) -> Iterator[str]:
    yield (name := settings.name_for(definition, parent))
    for child in definition.subagents:
        yield from _model_names(settings, child, name)
