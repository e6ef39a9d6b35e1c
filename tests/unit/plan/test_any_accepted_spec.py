"""Whatever the CRD's schema accepts, under any profile, gives a plan and a writable status."""

import json
import random

import pytest
from jsonschema import Draft7Validator
from pydantic import ValidationError

from agentfolder.api.agent import AgentSpec
from agentfolder.api.crd import agent_schema
from agentfolder.api.profile import read_profiles
from agentfolder.plan.checks.references import sources_of
from agentfolder.plan.rendering import render
from tests.support.cluster import kstatus
from tests.support.inputs.manifests import MODEL, agent, configmap, instructions, secret
from tests.support.inputs.previews import errors, preview, status_after_a_pass
from tests.support.inputs.random_values import any_value

SCHEMA = agent_schema()["properties"]
FIELDS = SCHEMA["spec"]["properties"]
STATUS = Draft7Validator(SCHEMA["status"])
SECRET_VALUE = "hunter22-hunter22"
FOLDERS = [
    {"files": {"instructions.md": instructions()}},
    {"files": {"AGENTS.md": "Help."}},
    {"files": {"go.mod": "require github.com/zeroroot-ai/sdk v0.1.0\n"}},
]
LIMITS = [{"locked": []}, {"locked": [], "images": ["*"], "maxReplicas": 1}, {}]


def any_fields(names, rng):
    """Leaves out what a rule across fields refuses. The models may refuse nothing else."""
    fields = {}
    for name in names:
        value = any_value(FIELDS[name], rng)
        try:
            AgentSpec.model_validate({"folder": FOLDERS[0], name: value})
        except ValidationError as refused:
            assert {each["type"] for each in refused.errors()} == {"value_error"}, refused
        else:
            fields[name] = value
    return fields


@pytest.mark.parametrize("seed", range(4))
def test_it_is_planned_and_reported(seed):
    rng, rendered = random.Random(seed), 0
    settings = sorted(FIELDS.keys() - {"folder", "pinRevision", "profile", "replicas"})
    others = configmap("a", {"a": "text"}), secret("a", a=SECRET_VALUE), secret("b")
    for _ in range(150):
        own = any_fields([*rng.sample(sorted(FIELDS), 3), "pod"], rng)
        manifest = agent(**{"folder": rng.choice(FOLDERS), "model": MODEL} | own)
        defaults = any_fields(rng.sample(settings, 3), rng)
        if read_profiles({"default": {"defaults": defaults}})[1].count:
            del defaults["allowTo"]  # Unlike an Agent's, a profile's may hold no unknown field.

        plan = preview(manifest, *others, defaults=defaults, limits=rng.choice(LIMITS)).plan

        assert all(source.name.strip(".") for source in sources_of(plan.workload.agent.spec))
        objects = render(plan, {"token": b"t", "fingerprintKey": b"k"})
        rendered += bool(objects)
        manifest["metadata"]["generation"] = 1
        status = manifest["status"] = status_after_a_pass(manifest, plan)
        STATUS.validate(status)
        kstatus.check(manifest)
        assert len(json.dumps(status, ensure_ascii=False).encode()) < 100_000
        assert SECRET_VALUE not in json.dumps([status, objects])
        assert status_after_a_pass(manifest, plan, now="2031-01-01T00:00:00Z") == status
    assert rendered >= 5


def test_the_profiles_variables_do_not_count_against_the_agents():
    own = [{"name": f"V{number}"} for number in range(FIELDS["env"]["maxItems"])]
    assert errors(preview(agent(env=own), defaults={"env": [{"name": "PROXY"}]})) == []
