"""How an Agent's spec is laid over its profile's defaults."""

from agentfolder.plan.workload import ADAM_IMAGE
from tests.support.inputs.manifests import (
    MODEL,
    agent,
    configmap,
    container_of,
    env_of,
    from_secret,
    key_ref,
)
from tests.support.inputs.previews import errors, kinds, preview, the, warnings

DATABASE = {"urlSecretRef": key_ref("db", "uri")}
A3S = {
    "instructions.md": "You watch the queue.",
    "agent.acl": 'default_model = "lab/own"\nproviders "lab" { api_key = env("LAB_KEY")\n'
    'base_url = "https://lab.example.com" models "own" {} }',
}
LAB_KEY = [{"name": "LAB_KEY", "value": "k"}]


def deployment(manifest, **profile):
    return the("Deployment", preview(manifest, **profile))


def test_maps_merge_by_key_and_lists_replace():
    defaults = {"nodeSelector": {"pool": "a", "os": "linux"}, "tolerations": [{"key": "a"}]}
    own = {"nodeSelector": {"pool": "b"}, "tolerations": [{"key": "b"}]}

    pod = deployment(agent(pod=own), defaults={"pod": defaults})["spec"]["template"]["spec"]

    assert pod["nodeSelector"] == {"pool": "b", "os": "linux"}
    assert pod["tolerations"] == [{"key": "b"}]


def test_env_merges_by_name():
    defaults = {"env": [from_secret("A", "s", "k"), {"name": "B", "value": "profile"}]}

    variables = env_of(deployment(agent(env=[{"name": "A", "value": "own"}]), defaults=defaults))

    assert (variables["A"], variables["B"]) == ("own", "profile")


def test_an_agent_can_turn_a_default_off():
    rendered = deployment(agent(allowShell=False), defaults={"allowShell": True})
    assert env_of(rendered)["AGENT_ALLOW_SHELL"] == "false"


def test_database_and_storage_replace_each_other():
    on_a_claim = preview(agent(storage={}), defaults={"database": DATABASE})
    assert env_of(the("Deployment", on_a_claim))["DATABASE_URL"].startswith("sqlite://")
    assert "PersistentVolumeClaim" in kinds(on_a_claim)

    in_a_database = preview(agent(database=DATABASE), defaults={"storage": {}})
    assert "PersistentVolumeClaim" not in kinds(in_a_database)
    assert in_a_database.findings == ()


def test_a_gateway_replaces_the_profiles_ingress():
    expose = {"host": "a.example.com", "gateway": {"parentRefs": [{"name": "g"}]}}
    result = preview(agent(expose=expose), defaults={"expose": {"ingress": {"className": "c"}}})
    assert {"Ingress", "HTTPRoute"} & set(kinds(result)) == {"HTTPRoute"}


def test_defaults_for_exposure_expose_no_agent_that_has_no_host():
    result = preview(agent(), defaults={"expose": {"ingress": {"className": "c"}}})
    assert errors(result) == []
    assert "Ingress" not in kinds(result)
    assert errors(preview(agent(expose={}))) == ["SpecIncomplete"]


def test_the_profiles_image_is_not_used_for_another_runtime():
    manifest = agent(runtime={"type": "adam"}, database=DATABASE)
    rendered = deployment(manifest, defaults={"runtime": {"image": "server:1"}})
    assert container_of(rendered)["image"] == ADAM_IMAGE


def test_the_agents_model_wins_then_the_folders_then_the_profiles():
    defaults = {"model": MODEL | {"name": "profile"}}

    def model(manifest, **limits):
        return env_of(deployment(manifest, defaults=defaults, limits=limits)).get("MODEL")

    assert model(agent(files=A3S, model={"name": "agent"})) == "agent"
    assert model(agent(files=A3S, model=None, env=LAB_KEY)) is None
    assert model(agent(model=None)) == "profile"
    assert model(agent(files=A3S, model=None), locked=["model.baseURL"]) == "profile"
    assert errors(preview(agent(files=A3S, model=None), defaults=defaults)) == ["VariableMissing"]


def test_env_from_cannot_replace_the_folders_model():
    manifest = agent(files=A3S, model=None, env=LAB_KEY, envFrom=[{"configMapRef": {"name": "c"}}])

    result = preview(manifest, configmap("c", {"MODEL": "other"}))

    assert env_of(the("Deployment", result))["MODEL"] == ""
    assert "VariableShadowed" in warnings(result)


def test_a_profile_that_exposes_every_agent_must_be_complete():
    defaults = {"expose": {"host": "a.example.com", "gateway": {}}}
    assert errors(preview(agent(), defaults=defaults)) == ["SpecIncomplete"]
