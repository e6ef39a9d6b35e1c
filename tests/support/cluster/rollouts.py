"""Roll the Agent "desk" from one folder to the next, where no controller runs."""

from agentfolder.plan.names import LAST_GOOD, SNAPSHOT, annotation
from tests.support.cluster.pod_contents import mounted_by
from tests.support.inputs.manifests import agent, instructions


def agent_with_prompt(prompt, **spec):
    return agent(files={"instructions.md": instructions(prompt)}, **spec)


def roll_out(ns, prompt):
    """The name of the snapshot."""
    ns.apply(agent_with_prompt(prompt))
    ns.finish_rollout()
    # Recording the last good snapshot has raised the generation.
    deployment = ns.wait("Deployment", is_last_good)
    ns.observe_deployment()
    return mounted_by(deployment)[0]


def is_last_good(deployment):
    return annotation(deployment, LAST_GOOD) == annotation(deployment["spec"]["template"], SNAPSHOT)
