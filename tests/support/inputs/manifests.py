"""Small folders and manifests for tests of the operator."""

import json

MODEL = {"name": "small", "baseURL": "https://llm.example.com/v1"}


def instructions(prompt="Answer briefly.", name="desk", extra=""):
    return f"---\nname: {name}\ndescription: Answers questions.\n{extra}---\n{prompt}\n"


BROKEN = instructions(extra="tools: [ask_usr]\n")


def mcp_json(**server):
    return json.dumps({"mcpServers": {"docs": server}}, indent=2)


NEEDS_TOKEN = mcp_json(
    type="http",
    url="https://mcp.example.com/mcp",
    headers={"Authorization": "Bearer ${DOCS_TOKEN}"},
)


def agent(name="desk", files=None, **spec):
    """An Agent with an inline folder and a model, unless `spec` says otherwise; None is absent."""
    folder = {"files": {"instructions.md": instructions(), **(files or {})}}
    spec = {"folder": folder, "model": MODEL, **spec}
    return {
        "apiVersion": "agentfolder.dev/v1alpha1",
        "kind": "Agent",
        "metadata": {"name": name},
        "spec": {field: value for field, value in spec.items() if value is not None},
    }


def from_configmaps(*names):
    return {"configMaps": [{"name": name} for name in names]}


def configmap(name, data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def secret(name, **values):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}


def key_ref(name, key):
    return {"name": name, "key": key}


def caller(name, source="callers", **more):
    """A named caller, whose token is under its name in the Secret `source`."""
    return {"name": name, "tokenSecretRef": key_ref(source, name), **more}


def from_secret(variable, name, key, **more):
    return {"name": variable, "valueFrom": {"secretKeyRef": key_ref(name, key) | more}}


def container_of(deployment):
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    return container


def env_of(deployment):
    """Each variable's value, or else its valueFrom."""
    return {
        each["name"]: each.get("valueFrom", each.get("value", ""))
        for each in container_of(deployment)["env"]
    }
