"""A plan from manifests alone, as the operator would make it in a cluster that held them."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from agentfolder.api.schema import check_manifest
from agentfolder.folder.findings import Finding, error, in_order, warning
from agentfolder.plan.agent import Agent, OperatorSettings, resolve
from agentfolder.plan.callers import token_keys
from agentfolder.plan.checks.folder import CheckedFolder, check_folder
from agentfolder.plan.checks.pinned import PIN_FIELD
from agentfolder.plan.checks.references import Source, references_of
from agentfolder.plan.checks.requirements import first_run_warnings
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.objects.metadata import with_metadata
from agentfolder.plan.planning import Plan, make_plan
from agentfolder.plan.rendering import job_and_policy, render
from agentfolder.plan.revisions.decision import RevisionInputs, decide
from agentfolder.plan.revisions.gate import missing_cases
from agentfolder.plan.revisions.history import History
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.sources.excerpt import Excerpt, content_of
from agentfolder.plan.sources.tokens import CallerTokens, stored_tokens
from agentfolder.plan.workload import generated_secret_names
from agentfolder.typedefs import Json


class Preview(NamedTuple):
    """What `validate -f` and `render` show for one Agent."""

    findings: tuple[Finding, ...]
    objects: tuple[Json, ...] = ()
    """What the operator would apply, less the generated values. Empty when there is an error."""
    unchecked: tuple[Source, ...] = ()
    """The Secrets that the Agent reads and the manifests do not hold."""
    plan: Plan | None = None
    """None when the API server would refuse the Agent."""
    test_objects: tuple[Json, ...] = ()
    """What it would apply before that, and remove again, to test the revision."""


def preview(manifest: Json, others: Iterable[Json], settings: OperatorSettings) -> Preview:
    """Plan one Agent. `others` are well-formed ConfigMaps and Secrets in its namespace."""
    given = {Source(other["kind"], other["metadata"]["name"]): other for other in others}
    return preview_among(manifest, given.get, settings, check_folder)


def preview_among(
    manifest: Json,
    find: Callable[[Source], Json | None],
    settings: OperatorSettings,
    check: Callable[[Agent, Mapping[str, Json]], CheckedFolder],
) -> Preview:
    """As `preview`, for one of many Agents: it looks only at the objects that this one names."""
    if refused := schema_findings(manifest):
        return Preview(refused)
    agent = resolve(manifest, settings)
    named = [Source("ConfigMap", each.name) for each in agent.spec.folder.config_maps]
    named += [*(each.source for each in references_of(agent.spec)), *token_keys(agent)]
    given = {source: body for source in named if (body := find(source))}
    configmaps = {source.name: body for source, body in given.items() if source.kind == "ConfigMap"}
    source_data = _source_data(agent, given)
    plan = make_plan(agent, check(agent, configmaps), source_data)
    no_cases = (problem.finding for problem in missing_cases(plan.workload))
    first_run = first_run_warnings(plan.workload, plan.environment)
    findings = in_order([*plan.findings, *no_cases, *first_run, *_pin_warnings(agent)])
    objects = tuple(render(plan, generated={}))
    unchecked = tuple(sorted(source_data.unchecked))
    return Preview(findings, objects, unchecked, plan, _test_objects(plan, source_data))


def _source_data(agent: Agent, given: Mapping[Source, Json]) -> SourceData:
    excerpt, of_callers = Excerpt(references_of(agent.spec)), token_keys(agent)
    for source in filter(given.__contains__, excerpt.sources):
        excerpt.add(source, content_of(given[source]))
    sources = {*excerpt.sources, *of_callers}
    unchecked = frozenset(each for each in sources if each.kind == "Secret" and each not in given)
    tokens = {
        source: stored_tokens(values_of(given[source]), keys)
        for source, keys in of_callers.items()
        if source in given
    }
    own = (Source("Secret", name) for name in generated_secret_names(agent.name))
    generated = {each.name: values_of(given[each]) for each in own if each in sources - unchecked}
    return SourceData(
        excerpt.found, excerpt.values, unchecked, CallerTokens(tokens, unchecked), generated
    )


def _pin_warnings(agent: Agent) -> list[Finding]:
    if (number := agent.spec.pin_revision) is None:
        return []
    message = (
        f"the operator will serve revision {number}, which only the cluster knows, in place of this"
        " folder, model and image"
    )
    return [warning(AgentCode.REVISION_PINNED, PIN_FIELD, None, message)]


def _test_objects(plan: Plan, source_data: SourceData) -> tuple[Json, ...]:
    if not plan.workload.agent.spec.tests:
        return ()
    decision = decide(plan, RevisionInputs(History(), {}, source_data, {}, [], datetime.min))
    bodies = filter(None, job_and_policy(decision))
    return tuple(with_metadata(plan.workload.agent, body) for body in bodies)


def schema_findings(manifest: Json) -> tuple[Finding, ...]:
    refused = check_manifest(manifest)
    return in_order(error(AgentCode.SPEC_INVALID, path, None, message) for path, message in refused)
