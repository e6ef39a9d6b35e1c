"""Plan an Agent without a cluster, as `render` does, and read the findings and objects."""

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.preview import preview as preview_manifests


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
