"""The gibson format."""

import pytest

from tests.support.inputs.folder_reports import found_in, report_of

GO_MOD = {"go.mod": "require github.com/zeroroot-ai/sdk v0.1.0\n"}


def component(name="scan", kind="agent", version="v1"):
    head = f"apiVersion: component.gibson.zeroroot.ai/{version}\nkind: {kind}"
    return {"component.yaml": f"{head}\nmetadata:\n  name: {name}"}


def test_it_needs_its_own_image_and_the_platform_address():
    report = report_of(component())
    assert (report.findings, report.definition, report.requirements.own_image) == ((), None, True)
    assert [need.name for need in report.requirements.variables] == ["GIBSON_URL"]


def test_without_a_component_file_the_code_or_the_directory_gives_the_name():
    assert report_of(GO_MOD | {"main.go": 'sdk.WithName("scan"),'}).name == "scan"
    assert report_of(GO_MOD, default_name="folder").name == "folder"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        *[
            (component(n), "error InvalidName component.yaml:4")
            for n in ("a", "a-", "1a", "a" * 64)
        ],
        (component("a" * 63), None),
        (component(""), "error MissingKey component.yaml:4"),
        (component(kind="tool"), "error InvalidValue component.yaml:2"),
        (component(version="v2"), "warning UnsupportedVersion component.yaml:1"),
        (component() | {"ontology.yaml": "ifps: ["}, "error InvalidYaml ontology.yaml:1"),
        (component() | {"ontology.yaml": "ifp: []"}, "warning UnknownKey ontology.yaml:1"),
        (GO_MOD | {"main.go": '\nsdk.WithName("Scan")'}, "error InvalidName main.go:2"),
    ],
)
def test_one_rule_gives_one_finding(files, expected):
    assert found_in(files) == ([expected] if expected else [])
