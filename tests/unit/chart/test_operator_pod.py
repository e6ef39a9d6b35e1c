"""Values reach the operator's pod."""

import pytest
import yaml

from agentfolder import __version__
from tests.support.chart import render, the


def template(**values):
    return the("Deployment", render(**values))["spec"]["template"]


def container(**values):
    return template(**values)["spec"]["containers"][0]


@pytest.mark.parametrize(
    ("values", "image"),
    [
        ({}, f"localhost/agentfolder:{__version__}"),
        ({"repository": "example.com:5000/af", "tag": "1.10"}, "example.com:5000/af:1.10"),
        (
            {"tag": "v1", "digest": "sha256:" + "a" * 64},
            "localhost/agentfolder:v1@sha256:" + "a" * 64,
        ),
    ],
)
def test_agents_run_the_operators_image(values, image):
    operator = container(image=values)
    assert operator["image"] == image
    assert f"--agent-image={image}" in operator["args"]


def test_each_watched_namespace_is_an_argument():
    arguments = container(watchNamespaces=["a", "b"])["args"]
    assert [a for a in arguments if a.startswith("--namespace")] == [
        "--namespace=a",
        "--namespace=b",
    ]


def test_profiles_arrive_as_written_and_a_change_restarts_the_operator():
    env = [{"name": "GREETING", "value": "{{ .Release.Name }} ${HOME}\n  no: 1"}]
    profiles = {
        "default": {"defaults": {"env": env}, "limits": {"permissions": [], "maxReplicas": 3}}
    }
    written = the("ConfigMap", render(profiles=profiles))["data"]["profiles.yaml"]
    assert yaml.safe_load(written) == profiles
    assert template(profiles=profiles)["metadata"] != template()["metadata"]


def test_placement_and_extra_variables():
    placement = {
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
        "affinity": {"podAntiAffinity": {}},
        "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone"}],
        "priorityClassName": "platform",
    }
    variable = {"name": "TZ", "value": "UTC"}
    pod = template(**placement, extraEnv=[variable])["spec"]
    assert {field: pod[field] for field in placement} == placement
    assert variable in pod["containers"][0]["env"]


def test_pod_labels_cannot_detach_the_pod_from_its_selectors():
    labels = {"team": "platform", "app.kubernetes.io/component": "other"}
    objects = render(podLabels=labels, replicas=2)
    deployment = the("Deployment", objects)["spec"]
    rendered = deployment["template"]["metadata"]["labels"]
    assert rendered["team"] == "platform"
    for selector in (
        deployment["selector"]["matchLabels"],
        the("PodDisruptionBudget", objects)["spec"]["selector"]["matchLabels"],
        the("Service", objects)["spec"]["selector"],
    ):
        assert selector.items() <= rendered.items()


def test_two_releases_in_a_namespace_share_no_name_and_no_lease():
    def claims(release):
        objects = render(release, crds={"install": False})
        arguments = the("Deployment", objects)["spec"]["template"]["spec"]["containers"][0]["args"]
        leases = {argument for argument in arguments if argument.startswith("--lease-name")}
        return {item["metadata"]["name"] for item in objects} | leases

    assert not claims("blue") & claims("green")


def test_the_longest_release_name_gives_valid_names():
    assert len(the("Service", render("r" * 53))["metadata"]["name"]) <= 63
