"""Values reach the operator's pod."""

import pytest
import yaml

from agentfolder import __version__
from tests.support.cli.command_line import documents, run
from tests.support.inputs.chart import render, the
from tests.support.inputs.manifests import agent, container_of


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


@pytest.mark.parametrize(
    ("values", "image"),
    [
        ({}, None),
        ({"toolsImage": {"repository": ""}}, None),
        ({"toolsImage": "example.com/tools:1"}, "example.com/tools:1"),
        ({"toolsImage": {"repository": "tools"}}, f"tools:{__version__}"),
        ({"toolsImage": {"repository": "tools"}, "image": {"tag": "v2"}}, "tools:v2"),
        (
            {"toolsImage": {"repository": "tools", "tag": "v1", "digest": "sha256:" + "a" * 64}},
            "tools:v1@sha256:" + "a" * 64,
        ),
    ],
)
def test_the_operator_and_render_read_the_same_tools_image(values, image, tmp_path):
    (tmp_path / "values.yaml").write_text(yaml.dump(values))
    manifest = yaml.dump(agent(allowShell=True))

    flags = [each for each in container(**values)["args"] if each.startswith("--tools-image")]
    result = run("render", "-f", "-", "--profiles", tmp_path / "values.yaml", input=manifest)

    assert flags == ([f"--tools-image={image}"] if image else [])
    rendered = container_of(the("Deployment", documents(result.stdout)))
    assert rendered["image"] == (image or f"localhost/agentfolder:{__version__}")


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
