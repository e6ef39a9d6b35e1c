"""A folder with errors never reaches a pod, and the last good one stays cared for."""

import pytest

from tests.support.cluster.namespace import codes, condition
from tests.support.inputs.manifests import (
    BROKEN,
    MODEL,
    NEEDS_TOKEN,
    agent,
    configmap,
    env_of,
    from_configmaps,
    instructions,
    key_ref,
    secret,
)

GOOD = instructions("The good one.")


def desk(**spec):
    model = MODEL | {"apiKeySecretRef": key_ref("llm", "apiKey")}
    return agent(**{"folder": from_configmaps("files"), "model": model, **spec})


def edit(ns, text, **more):
    ns.apply(configmap("files", {"instructions.md": text, **more}))


def mounted_prompt(ns):
    return ns.mounted_folder().files["instructions.md"].decode()


@pytest.fixture
def serving(ns):
    edit(ns, GOOD)
    ns.apply(secret("llm", apiKey="first"), desk())
    return ns.finish_rollout()


def test_a_bad_edit_is_reported_by_file_and_line_and_changes_no_pod(ns, serving):
    template = ns.template()

    edit(ns, BROKEN)

    status = ns.status("FolderInvalid")
    first = status["findings"][0]
    assert (first["code"], first["path"], first["line"]) == ("UnknownTool", "instructions.md", 4)
    assert condition(status, "Ready")["message"] == f"instructions.md:4: {first['message']}"
    assert [condition(status, kind)["status"] for kind in ("FolderValid", "Available")] == [
        "False",
        "True",
    ]
    assert status["servingDigest"] == serving["servingDigest"] != status["folder"]["digest"]
    assert ns.template() == template


def test_the_fix_rolls_out(ns, serving):
    edit(ns, BROKEN)
    ns.status("FolderInvalid")

    edit(ns, instructions("Fixed."))

    assert ns.finish_rollout()["servingDigest"] != serving["servingDigest"]
    assert mounted_prompt(ns) == instructions("Fixed.")


@pytest.mark.parametrize(
    ("reason", "spoil"),
    [
        ("FolderInvalid", lambda ns: edit(ns, BROKEN)),
        ("ConfigMapNotFound", lambda ns: ns.delete("ConfigMap", "files")),
        ("RequirementsNotMet", lambda ns: edit(ns, GOOD, **{"mcp.json": NEEDS_TOKEN})),
    ],
)
def test_rotation_spec_changes_and_repair_go_on(ns, serving, reason, spoil):
    spoil(ns)
    ns.status(reason)
    template = ns.template()

    ns.apply(secret("llm", apiKey="second"))
    ns.wait_for_new_template(template)
    ns.apply(desk(env=[{"name": "LEVEL", "value": "debug"}]))
    ns.status(reason)
    ns.delete("Deployment")

    assert env_of(ns.wait("Deployment"))["LEVEL"] == "debug"
    assert ns.mounted_folder().digest() == serving["servingDigest"]


def test_a_revision_that_never_ran_is_not_fallen_back_to(ns, serving):
    edit(ns, instructions("Valid, but its pods never start."))
    ns.status("RollingOut")

    edit(ns, BROKEN)

    ns.status("FolderInvalid")
    assert mounted_prompt(ns) == GOOD


def test_a_bad_edit_during_the_first_rollout_leaves_that_rollout_going(ns):
    edit(ns, GOOD)
    ns.apply(secret("llm", apiKey="first"), desk())
    template = ns.template()
    edit(ns, BROKEN)
    assert "servingDigest" not in ns.status("FolderInvalid")

    ns.apply(secret("llm", apiKey="second"))

    ns.wait_for_new_template(template)
    assert mounted_prompt(ns) == GOOD


def test_when_nothing_can_be_rendered_only_the_scale_follows(ns, serving):
    template = ns.template()
    lacking = {"model": MODEL | {"apiKeySecretRef": key_ref("absent", "apiKey")}}

    ns.apply(desk(**lacking, suspend=True))
    assert "PodsNotUpdated" in codes(ns.status("SecretNotFound"), "warning")
    assert ns.get("Deployment")["spec"]["replicas"] == 0

    # The running pods are on SQLite, whatever the spec now says.
    ns.apply(desk(**lacking, replicas=3, database={"urlSecretRef": key_ref("db", "uri")}))
    ns.status("SecretNotFound")
    assert ns.get("Deployment")["spec"]["replicas"] == 1
    assert ns.template() == template


def test_findings_are_capped_but_counted(ns):
    subagents = {f"subagents/s{number}.md": "No description." for number in range(60)}
    ns.apply(agent(files=subagents))

    status = ns.status("FolderInvalid")

    assert (len(status["findings"]), status["errors"]) == (50, 60)
