"""The requests of a user who makes Agents, and those with which the operator answers."""

import json
import secrets
from collections.abc import Mapping

from agentfolder.controller.kinds import AGENT, BY_NAME, CONFIG_MAP
from agentfolder.folder.files import Folder
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.configmaps import SERVER_SIDE_BYTES, to_configmaps
from agentfolder.plan.drift import MANAGER
from agentfolder.plan.planning import Plan
from agentfolder.plan.preview import preview
from agentfolder.plan.rendering import render
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.status.agent_status import status_for
from agentfolder.plan.status.observed import ObservedState
from agentfolder.plan.workload import generated_keys
from benchmarks.support.bare_client import Json, Request
from benchmarks.support.figures import WorkNotDoneError
from tests.support.inputs import manifests

_NOW = "2026-01-01T00:00:00Z"
_PATCH_OPTIONS = f"fieldManager={MANAGER}&fieldValidation=Ignore"


def configmaps_for(name: str, files: Mapping[str, str]) -> list[Json]:
    folder = Folder({path: text.encode() for path, text in files.items()}, frozenset())
    return to_configmaps(folder, name, SERVER_SIDE_BYTES)


def create(namespace: str, body: Json) -> Request:
    return Request("POST", BY_NAME[body["kind"]].path(namespace), json.dumps(body))


def agent_with(name: str, configmaps: list[Json]) -> Json:
    folder = manifests.from_configmaps(*(each["metadata"]["name"] for each in configmaps))
    return dict(manifests.agent(name, folder=folder))


def create_agent(namespace: str, name: str, files: Mapping[str, str]) -> list[Request]:
    configmaps = configmaps_for(name, files)
    return [create(namespace, body) for body in (*configmaps, agent_with(name, configmaps))]


def edit(namespace: str, configmap: Json) -> Request:
    path = CONFIG_MAP.path(namespace, configmap["metadata"]["name"])
    return Request("PUT", path, json.dumps(configmap))


def plan_for(agent: Json, configmaps: list[Json]) -> Plan:
    found = preview(agent, configmaps, OperatorSettings())
    if found.plan is None or not found.objects:
        raise WorkNotDoneError(f"the Agent has errors: {found.findings}")
    return found.plan


def applies(plan: Plan) -> dict[str, Request]:
    """By kind, in the operator's order, for a folder that fits one ConfigMap."""
    keys = generated_keys(plan.workload.agent.name, plan.workload.secret_name)
    generated = {key: secrets.token_hex(32).encode() for key in keys}
    return {body["kind"]: _apply(body) for body in render(plan, generated)}


def status(agent: Json, plan: Plan) -> Request:
    namespace, name = agent["metadata"]["namespace"], agent["metadata"]["name"]
    value = status_for(agent, Decision(plan), ObservedState(), _NOW)
    patch = json.dumps([{"op": "add", "path": "/status", "value": value}])
    path = f"{AGENT.path(namespace, name)}/status?{_PATCH_OPTIONS}"
    return Request("PATCH", path, patch, "json-patch+json")


def _apply(body: Json) -> Request:
    path = BY_NAME[body["kind"]].path(body["metadata"]["namespace"], body["metadata"]["name"])
    query = f"{_PATCH_OPTIONS}&force=true"
    return Request("PATCH", f"{path}?{query}", json.dumps(body), "apply-patch+yaml")
