"""Checks of an earlier revision against the limits of today's profile."""

from collections.abc import Iterator

from agentfolder.api.status import Revision
from agentfolder.folder.findings import Finding, error
from agentfolder.plan.agent import Agent, value_at
from agentfolder.plan.checks.limits import allows_image, has_foreign_profile, listing
from agentfolder.plan.checks.locked_values import locked_value
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.revisions.revision import at_revision, model_of
from agentfolder.plan.workload import ADAM_IMAGE, Workload
from agentfolder.typedefs import Json

PIN_FIELD = "spec.pinRevision"


def revision_violations(agent: Agent, revision: Revision) -> Iterator[Finding]:
    if agent.profile is None or has_foreign_profile(agent):
        return
    subject = f'profile "{agent.own_spec.profile}"'
    for image in filter(None, (revision.image, revision.tools_image)):
        if not (allows_image(agent, image) or _repository(image) in _trusted_repositories(agent)):
            message = (
                f'{subject} does not allow "{image}", the image of that revision; pin another;'
                f" limits.images allows: {listing(agent.profile.limits.images)}"
            )
            yield error(AgentCode.IMAGE_NOT_ALLOWED, PIN_FIELD, None, message)
    today, then = _model_and_runtime(agent), _model_and_runtime(at_revision(agent, revision))
    for lock in agent.profile.limits.locked:
        if value_at(then, lock) != value_at(today, lock):
            message = (
                f"{subject} locks {lock}{locked_value(agent, lock)}, and that revision differs;"
                " pin another"
            )
            yield error(AgentCode.FIELD_LOCKED, PIN_FIELD, None, message)


def _model_and_runtime(agent: Agent) -> Json:
    model, runtime = model_of(Workload(agent, None)), agent.spec.runtime
    model.pop("check", None)
    image = None if runtime.image == ADAM_IMAGE else runtime.image
    return {"model": model, "runtime": {"type": runtime.type, "image": image}}


def _trusted_repositories(agent: Agent) -> set[str]:
    """Those of the images that the operator and the profile choose, whose older tags may run."""
    settings = agent.operator_settings
    images = [settings.image, settings.tools_image]
    if agent.profile:
        runtime = agent.profile.defaults.runtime
        images += [runtime.image, ADAM_IMAGE if runtime.type == "adam" else None]
    return set(map(_repository, filter(None, images)))


def _repository(image: str) -> str:
    registry, slash, last = image.partition("@")[0].rpartition("/")
    return registry + slash + last.partition(":")[0]
