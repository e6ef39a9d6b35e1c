"""The metadata of an Agent's objects. Nothing is copied from the Agent's own."""

from agentfolder.api.base import API_VERSION, KIND
from agentfolder.plan.agent import Agent
from agentfolder.plan.names import APPLIED, labels_for, short_hash
from agentfolder.typedefs import Json


def with_metadata(agent: Agent, body: Json) -> Json:
    """Complete an object from a builder: its name, unless it has one, labels, owner and hash."""
    metadata = {
        "name": agent.name,
        "namespace": agent.namespace,
        "labels": labels_for(agent.name),
        **body.get("metadata", {}),
    }
    # The claim holds the runs, so it outlives the Agent.
    if agent.uid and body["kind"] != "PersistentVolumeClaim":
        metadata["ownerReferences"] = [_owner_reference(agent)]
    header = {"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata}
    content = {key: value for key, value in body.items() if key not in header}
    # A Secret's values stay out of annotations, even hashed. A snapshot's name stands for its data.
    hashed = short_hash([metadata, content.get("spec")])
    metadata["annotations"] = metadata.get("annotations", {}) | {APPLIED: hashed}
    return header | content


def _owner_reference(agent: Agent) -> Json:
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "name": agent.name,
        "uid": agent.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }
