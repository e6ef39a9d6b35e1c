"""The chart's schema refuses the mistakes in a profile that the operator would, and no more."""

import copy
import json
import random
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from agentfolder.api.agent import AgentSpec
from agentfolder.api.crd import structural_schema
from agentfolder.api.profile import Profile, load_profiles, read_profiles
from agentfolder.cli.commands.operator import profiles_in
from tests.support.inputs.chart import CHART, helm_template, render, the
from tests.support.inputs.random_values import any_value

VALUES = json.loads((CHART / "values.schema.json").read_text())
SCHEMA = Draft7Validator(VALUES["properties"]["profiles"] | {"definitions": VALUES["definitions"]})
PROFILE = structural_schema(Profile)
DEFAULTS = PROFILE["properties"]["defaults"]["properties"]
# The operator alone checks the rules across fields.
RULES = [*re.findall(r'"message": "(.*?)"', json.dumps(PROFILE)), "times; keep one"]
MISTAKES = [None, "text", "", 1, -1, 0.5, 2**60, True, [], [None], ["text"], {}, {"typo": 1}]
TYPOS = {
    "name": ({"Team_A": {}}, "Team_A"),
    "section": ({"a": {"limit": {}}}, "'limit'"),
    "deep": ({"b": {"defaults": {"model": {"settings": {"temprature": 1}}}}}, "'temprature'"),
    "in a list": ({"c": {"defaults": {"env": [{"name": "A", "valu": "1"}]}}}, "'valu'"),
    "in a map": ({"d": {"defaults": {"mcp": {"servers": {"shop": {"uri": "x"}}}}}}, "'uri'"),
    "type": ({"e": {"defaults": {"allowShell": "yes"}}}, "/profiles/e/defaults/allowShell"),
    "limit": ({"f": {"limits": {"maxReplica": 1}}}, "'maxReplica'"),
    "permission": ({"g": {"limits": {"permissions": ["allowStdio"]}}}, "g/limits/permissions/0"),
    "lock": ({"h": {"limits": {"locked": ["pod.volume"]}}}, "'pod.volume'"),
    "bare limit": ({"i": {"limits": {"permissions": None}}}, "/profiles/i/limits/permissions"),
    "egress": ({"k": {"defaults": {"allowTo": [{"to": [{"podSelecter": {}}]}]}}}, "'podSelecter'"),
    "bare profile": ({"j": None}, "/profiles/j"),
}
AS_IN_0_1_0 = """
empty: {}
sections: {defaults: {}, limits: {}}
"0": {limits: {namespaces: [], images: [], permissions: [], locked: [], maxReplicas: 0}}
nulls:
  defaults:
    model: {name: null, api: null}
    env: [{name: A, value: null}]
    envFrom:
    removedByAnOverlay: null
    pod: {labels: {team: null}}
numbers:
  defaults:
    resources: {requests: {cpu: 1, memory: 1073741824}, limits: {cpu: 2.0, memory: 1Gi}}
    storage: {size: 1000000000}
free-form:
  defaults:
    env: [{name: A, value: "123e4567"}, {name: B, value: "="}, {name: C, value: "<<"}]
    pod:
      tolerations: [{operator: Exists}]
      volumes: [{name: v, csi: {driver: d}}]
  limits: {locked: [model, model.baseURL, folder.files, profile, expose.ingress.className]}
"""


def test_helm_names_the_key_of_each_typo():
    profiles = {name: body for each, _ in TYPOS.values() for name, body in each.items()}
    result = helm_template({"profiles": profiles})
    assert result.returncode == 1
    assert [kind for kind, (_, key) in TYPOS.items() if key not in result.stderr] == []
    assert "'temprature' not allowed" in result.stderr


def test_unusual_profiles_pass_helm_and_reach_the_operator(tmp_path):
    profiles, file = yaml.safe_load(AS_IN_0_1_0), tmp_path / "profiles.yaml"
    file.write_text(the("ConfigMap", render(profiles=profiles))["data"]["profiles.yaml"])

    valid, invalid = profiles_in(file)

    assert (valid.keys(), invalid.faults) == ({"default", *profiles}, [])
    assert [each.value for each in valid["free-form"].defaults.env] == ["123e4567", "=", "<<"]


def places(value):
    """Each map or list in a value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def any_profile(rng):
    limits = {"permissions": ["allowShell"], "images": ["a/*"], "maxReplicas": 2, "locked": ["env"]}
    limits |= {"hosts": ["*.example.com"], "namespaces": ["a"]}
    defaults = {name: any_value(DEFAULTS[name], rng) for name in rng.sample(sorted(DEFAULTS), 2)}
    profile = copy.deepcopy({"defaults": defaults, "limits": limits})
    holder, key = rng.choice(list(places(profile)))
    # The chart is stricter about null outside defaults: see the bare ones in TYPOS.
    is_strict = holder is profile or holder is profile["limits"]
    mistake = rng.choice(MISTAKES[is_strict:])
    if isinstance(holder, dict) and rng.random() < 0.3:
        holder[f"{key}x"] = rng.choice([holder.pop(key), mistake])
    elif rng.random() < 0.6:
        holder[key] = mistake
    return profile


@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_the_operator_on_random_profiles(seed):
    rng, verdicts = random.Random(seed), []
    for _ in range(500):
        profiles = {rng.choice(["a"] * 20 + ["0-b", "A", "a.b", "-", ""]): any_profile(rng)}
        faults = read_profiles(profiles)[1].faults
        verdicts.append(SCHEMA.is_valid(profiles))
        if verdicts[-1]:
            assert all(any(rule in fault for rule in RULES) for fault in faults), profiles
        else:
            assert faults, profiles
    assert 100 < sum(verdicts) < 400


def paths(schema, prefix=""):
    inner = schema.get("items", schema)
    entry = {"key": inner["additionalProperties"]} if "additionalProperties" in inner else {}
    for name, field in (inner.get("properties", {}) | entry).items():
        yield prefix + name
        yield from paths(field, f"{prefix}{name}.")


def test_it_agrees_with_the_operator_on_every_lock():
    for path in paths(structural_schema(AgentSpec)):
        for lock in (path, f"{path}x", f"{path}.", f"{path}.x", f"spec.{path}"):
            profiles = {"a": {"limits": {"locked": [lock]}}}
            assert SCHEMA.is_valid(profiles) == (not read_profiles(profiles)[1].count), lock
    assert load_profiles({"a": {"limits": {"locked": ["mcp.servers.shop.url"]}}})
