"""The plan for an Agent and one folder: its findings, and all that its pods are made from."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from agentfolder.api.status import Revision
from agentfolder.folder.findings import Finding, in_order
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.callers import caller_findings
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.checks.hosts.violations import host_violations
from agentfolder.plan.checks.launchers import missing_hook_programs, missing_launchers
from agentfolder.plan.checks.limits import has_foreign_profile, violations
from agentfolder.plan.checks.references import sources_of
from agentfolder.plan.checks.requirements import unmet_requirements
from agentfolder.plan.checks.server_secrets import secret_findings
from agentfolder.plan.environment import Environment
from agentfolder.plan.reasons import Problem, Reason, first_error, problems
from agentfolder.plan.revisions.revision import at_revision
from agentfolder.plan.revisions.snapshot import Snapshot
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import TOKEN_SUFFIX, Program, Store, Workload


@dataclass(frozen=True)
class Plan:
    """The result of checking an Agent and its folder, with all that rendering needs."""

    folder: CheckedFolder
    """The folder that the spec asks for."""
    problems: tuple[Problem, ...]
    """In the order in which they decide the reason."""
    workload: Workload
    environment: Environment
    snapshot: Snapshot | None
    """What the pods are to mount. None when nothing can be rendered."""
    awaits_token: bool
    """A missing Secret may be another Agent's generated token, and that Agent may await ours."""
    run_store: bytes | None = None
    """A digest of where its runs are kept, if other Agents could reach them."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return in_order(problem.finding for problem in self.problems)


def make_plan(
    agent: Agent, folder: CheckedFolder, source_data: SourceData, revision: Revision | None = None
) -> Plan:
    """With a `revision`, its model and image take the place of the spec's."""
    as_written, agent = agent, at_revision(agent, revision) if revision else agent
    folder = folder.with_needs()
    if Workload(agent, folder.report).program is Program.BUILTIN:
        folder = folder.with_mcp_servers_of(agent)
        if agent.spec.tests:
            folder = folder.with_faulty_cases_as_errors(agent.spec.tests.tags)
    # A pass can hold several plans, so these keep no needs that can be had again.
    kept = folder.without_needs(agent.mcp_servers) if folder.reload else folder
    workload, planned = Workload(agent, folder.report), Workload(agent, kept.report)
    environment = Environment(
        planned, source_data, folder.snapshot.entry if folder.snapshot else ""
    )
    run_store = environment.derive(lambda: _run_store(workload, environment), "run store")
    if agent.profile is None or has_foreign_profile(agent):
        # The other checks would miss the profile's defaults, or quote another tenant's.
        refusals = problems(Reason.PROFILE_VIOLATION, in_order(violations(workload, ())))
        refused = (*refusals, *folder.problems)
        return Plan(kept, refused, planned, environment, None, False, run_store)
    launchers = [
        *missing_launchers(workload, folder.stdio_servers, environment),
        *missing_hook_programs(workload, folder.hooks, environment),
    ]
    breaches = in_order(
        [
            *violations(replace(workload, agent=as_written), environment.names),
            *host_violations(workload, environment, source_data),
            *secret_findings(workload, environment),
        ]
    )
    found = (
        *problems(Reason.PROFILE_VIOLATION, breaches),
        *_without_repeats(folder.problems, breaches),
        *unmet_requirements(workload, environment, source_data),
        *problems(Reason.REQUIREMENTS_NOT_MET, in_order(launchers)),
        *problems(Reason.REQUIREMENTS_NOT_MET, caller_findings(workload, source_data)),
    )
    blocker = first_error(found)
    snapshot = None if blocker else folder.snapshot
    lacks_secret = blocker is not None and blocker.reason is Reason.SECRET_NOT_FOUND
    awaits_token = lacks_secret and _lacks_a_token(agent, source_data)
    return Plan(kept, found, planned, environment, snapshot, awaits_token, run_store)


def _run_store(workload: Workload, environment: Environment) -> bytes | None:
    """A digest of the database, and of the name under which runs are kept there."""
    report = workload.report
    if workload.store is not Store.DATABASE or not (report and report.name):
        return None
    if not (url := environment.contents().get("DATABASE_URL")):
        return None
    address = url.strip().rpartition("@")[2].rpartition("://")[2].partition("?")[0]
    # A host without a dot is a Service of the Agent's own namespace.
    scope = "" if "." in address.partition("/")[0] else workload.agent.namespace
    schema = re.findall(r"search_path(?:=|%3[dD])([^&\s]*)", url)
    return hashlib.sha256(" ".join([report.name, scope, address, *schema]).encode()).digest()


def _without_repeats(found: Iterable[Problem], breaches: Iterable[Finding]) -> Iterator[Problem]:
    """A warning of the folder's that the profile makes an error is listed only as that."""
    listed = {(each.code, each.place) for each in breaches}
    return (each for each in found if (each.finding.code, each.finding.place) not in listed)


def _lacks_a_token(agent: Agent, source_data: SourceData) -> bool:
    absent = sources_of(agent.spec) - source_data.found.keys() - source_data.unchecked
    return any(kind == "Secret" and name.endswith(TOKEN_SUFFIX) for kind, name in absent)


def fall_back(plan: Plan, last_good: CheckedFolder, source_data: SourceData) -> Plan:
    """A plan that runs the current spec with the last good folder, and keeps the new findings."""
    fallback = make_plan(plan.workload.agent, last_good, source_data)
    if fallback.snapshot and _image_fits_both(plan.workload, fallback.workload):
        return replace(fallback, folder=plan.folder, problems=plan.problems)
    return plan


def _image_fits_both(wanted: Workload, last_good: Workload) -> bool:
    """Whether the Agent's image can run the last good folder too.

    The image that an Agent names is a gibson program or a server, and cannot be the other.
    """
    agent = wanted.agent
    wanted_format = wanted.report.format if wanted.report else agent.spec.folder.format
    if not (agent.own_spec.runtime.image and wanted_format):
        return True
    return (wanted.program is Program.GIBSON) == last_good.requirements.own_image
