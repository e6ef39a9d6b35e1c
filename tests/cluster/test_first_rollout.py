"""From a manifest to the objects that run it."""

from base64 import b64decode

from agentfolder.folder.files import Folder
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.namespace import codes, condition
from tests.support.inputs.manifests import (
    BROKEN,
    MODEL,
    NEEDS_TOKEN,
    agent,
    configmap,
    container_of,
    env_of,
    from_configmaps,
    from_secret,
    instructions,
    key_ref,
    mcp_json,
    secret,
)


def test_an_agent_gets_a_deployment_a_service_and_a_token(ns):
    manifest = agent()
    manifest["metadata"] |= {"labels": {"team": "a"}, "annotations": {"tracking-id": "x"}}
    uid = ns.apply(manifest)["metadata"]["uid"]

    status = ns.finish_rollout()

    assert status["url"] == f"http://desk.{ns.name}.svc:8080/"
    assert status["folder"] == {"format": "adam", "name": "desk", "digest": status["servingDigest"]}
    assert (status["replicas"], status["readyReplicas"]) == (1, 1)
    assert condition(status, "Available")["status"] == "True"
    assert ns.mounted_folder().digest() == status["servingDigest"]
    assert len(b64decode(ns.get("Secret", "desk-token")["data"]["token"])) == 64
    for kind, name in (("Deployment", "desk"), ("Service", "desk"), ("Secret", "desk-token")):
        metadata = ns.get(kind, name)["metadata"]
        assert [owner["uid"] for owner in metadata["ownerReferences"]] == [uid]
        assert "team" not in metadata["labels"]
        assert "tracking-id" not in metadata["annotations"]
    stored = ns.get("Agent")["metadata"]
    assert (stored["annotations"], stored.get("finalizers")) == ({"tracking-id": "x"}, None)


def test_the_pods_pass_pod_security_restricted(ns):
    ns.kubectl("label", "namespace", ns.name, "pod-security.kubernetes.io/enforce=restricted")
    ns.apply(agent(storage={}, pod={"sidecars": [{"name": "docs", "image": "docs:1"}]}))
    template = ns.template()

    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": template["spec"]}
    assert ns.try_apply(pod, dryRun="All").is_success
    assert template["spec"]["automountServiceAccountToken"] is False
    assert "runAsUser" not in template["spec"]["securityContext"]


def test_an_agent_waits_for_its_configmap(ns):
    ns.apply(agent(folder=from_configmaps("files")))
    status = ns.status("ConfigMapNotFound")
    assert condition(status, "FolderValid")["status"] == "Unknown"
    assert ns.get("Deployment") is None

    ns.apply(configmap("files", {"instructions.md": instructions()}))

    ns.finish_rollout()
    reasons = ["ConfigMapNotFound", "Ready", "RollingOut"]
    eventually(lambda: ns.event_reasons() == reasons, "Events")


def test_an_agent_waits_for_its_secret_and_then_for_the_key(ns):
    ns.apply(agent(model=MODEL | {"apiKeySecretRef": key_ref("llm", "apiKey")}))
    assert "does not exist" in condition(ns.status("SecretNotFound"), "Ready")["message"]

    ns.apply(secret("llm", other="x"))
    ns.status(
        "SecretNotFound", holds=lambda now: 'no key "apiKey"' in now["findings"][0]["message"]
    )
    ns.apply(secret("llm", apiKey="x"))

    ns.status("RollingOut")
    assert env_of(ns.get("Deployment"))["MODEL_API_KEY"] == {
        "secretKeyRef": key_ref("llm", "apiKey")
    }


def test_an_agent_waits_for_its_digest(ns):
    files = {"instructions.md": instructions("Second.")}
    digest = Folder({path: text.encode() for path, text in files.items()}).digest()
    ns.apply(configmap("files", {"instructions.md": instructions("First.")}))
    ns.apply(agent(folder=from_configmaps("files") | {"digest": digest}))
    ns.status("DigestMismatch")
    assert ns.get("Deployment") is None

    ns.apply(configmap("files", files))

    assert ns.finish_rollout()["servingDigest"] == digest


def test_what_the_folder_needs_is_held_against_the_spec(ns):
    server = mcp_json(type="http", url="http://docs:80/mcp", headers={"X-Key": "${DOCS_TOKEN}"})
    ns.apply(agent(files={"mcp.json": server}, model=None))
    status = ns.status("RequirementsNotMet")
    assert set(codes(status)) == {"PermissionMissing", "VariableMissing", "ModelMissing"}
    assert condition(status, "FolderValid")["status"] == "True"
    assert ns.get("Deployment") is None

    env = [from_secret("DOCS_TOKEN", "docs", "token")]
    granted = agent(files={"mcp.json": server}, env=env, mcp={"allowInsecure": True})
    ns.apply(secret("docs", token="t"), granted)

    ns.status("RollingOut")
    variables = env_of(ns.get("Deployment"))
    flags = [variables[f"MCP_ALLOW_{name}"] for name in ("INSECURE", "STDIO", "URL_VARS")]
    assert flags == ["true", "false", "false"]


def test_a_variable_may_still_come_through_env_from(ns):
    env_from = [{"secretRef": {"name": "docs"}}]
    ns.apply(secret("docs", OTHER="x"), agent(files={"mcp.json": NEEDS_TOKEN}, envFrom=env_from))
    assert condition(ns.status("SecretNotFound"), "Ready")["message"].startswith("mcp.json:7: ")

    ns.apply(secret("docs", DOCS_TOKEN="x"))

    ns.status("RollingOut")
    assert container_of(ns.get("Deployment"))["envFrom"] == env_from


def test_one_agent_can_use_the_generated_token_of_another(ns):
    ns.apply(agent("caller", env=[from_secret("DESK_TOKEN", "desk-token", "token")]))
    ns.status("SecretNotFound", "caller")

    ns.apply(agent())

    ns.status("RollingOut", "caller")


def test_agents_that_read_their_own_or_each_others_tokens_start(ns):
    callees = {"a": "b", "b": "a", "c": "c"}
    for name, callee in callees.items():
        ns.apply(agent(name, env=[from_secret("CALLEE_TOKEN", f"{callee}-token", "token")]))

    for name in callees:
        assert ns.status("RollingOut", name)["errors"] == 0


def test_any_text_survives_the_way_through_the_api_server(ns):
    text = "caf\u00e9 \U0001f600 \u2028 \x85 \x7f \ufeff <&> $(HOME)"
    ns.create(agent(files={"instructions/odd.md": text}, env=[{"name": "NOTE", "value": text}]))

    ns.status("RollingOut")
    assert ns.mounted_folder().files["instructions/odd.md"] == text.encode()
    assert env_of(ns.get("Deployment"))["NOTE"] == text


def test_kubectl_shows_the_verdict(ns):
    ns.apply(agent(files={"instructions.md": BROKEN}))
    ns.status("FolderInvalid")

    header, row = ns.kubectl("get", "af", "-o", "wide").stdout.splitlines()

    assert " ".join(header.split()) == "NAME READY REASON AVAILABLE FORMAT AGE URL MESSAGE"
    assert row.split()[:5] == ["desk", "False", "FolderInvalid", "False", "adam"]
    assert "instructions.md:4: " in row
