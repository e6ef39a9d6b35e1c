"""Plan an Agent without a cluster, as `render` does, and read the findings and objects."""

from datetime import datetime

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.checks.folder import assemble_snapshot, check_files, stored_part
from agentfolder.plan.preview import preview as preview_manifests
from agentfolder.plan.revisions.decision import RevisionInputs, decide
from agentfolder.plan.revisions.recovery import recover
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.status.agent_status import status_for
from agentfolder.plan.status.observed import ObservedState


def preview(manifest, *others, **default_profile):
    return preview_manifests(
        manifest, others, OperatorSettings(load_profiles({"default": default_profile}))
    )


def errors(result):
    return [finding.code for finding in result.findings if finding.severity == "error"]


def warnings(result):
    return [finding.code for finding in result.findings if finding.severity == "warning"]


def the(kind, result):
    assert not errors(result), result.findings
    (found,) = (body for body in result.objects if body["kind"] == kind)
    return found


def kinds(result):
    return [body["kind"] for body in result.objects]


def status_after_a_pass(manifest, plan, observed=None, now="2030-01-01T00:00:00Z"):
    """The status that the operator would write, with no stored snapshot and no Job at hand."""
    observed = observed or ObservedState()
    history = recover(plan.workload.agent, manifest.get("status", {}), [], observed.before, [])
    generated, time = {"token": b"t", "fingerprintKey": b"k"}, datetime.fromisoformat(now)
    decision = decide(plan, RevisionInputs(history, {}, SourceData({}), generated, [], time))
    return status_for(manifest, decision, observed, now)


def check_snapshot(owner, configmaps):
    """A stored snapshot, checked again; None unless it is whole and still valid."""
    if (files := assemble_snapshot(configmaps)) is None:
        return None
    shared = check_files(files, owner.name)
    own = stored_part(configmaps, shared)
    return own and own.joined(shared)
