import json

import pytest

from agentfolder.folder.report import Format
from tests.support.command_line import EXAMPLES, documents, of_kind, run
from tests.support.example_manifests import FOLDERS, packed


@pytest.mark.parametrize("example", FOLDERS)
def test_the_folder_is_clean_and_its_values_give_all_that_it_needs(example):
    run("validate", FOLDERS[example], "--strict")
    [verdict] = json.loads(run("validate", "-f", "-", "-o", "json", input=packed(example)).stdout)
    assert {finding["code"] for finding in verdict["findings"]} <= {"RunsNotDurable"}


def test_there_is_one_for_every_format():
    reports = json.loads(run("validate", *FOLDERS.values(), "-o", "json").stdout)
    assert {report["format"] for report in reports} == set(Format)


def test_the_front_desk_calls_the_service_and_reads_the_token_that_the_assistant_gets():
    rendered = documents(run("render", "-f", "-", input=packed("assistant")).stdout)
    [service], [deployment] = of_kind("Service", rendered), of_kind("Deployment", rendered)
    variables = deployment["spec"]["template"]["spec"]["containers"][0]["env"]
    [tokens] = [variable for variable in variables if variable["name"] == "A2A_BEARER_TOKENS"]
    [caller] = of_kind("Agent", documents(packed("front-desk")))
    assert caller["spec"]["env"][0]["valueFrom"] == tokens["valueFrom"]
    address = f"http://{service['metadata']['name']}:{service['spec']['ports'][0]['port']}/"
    assert address in (FOLDERS["front-desk"] / "subagents/assistant.md").read_text()


def test_the_index_links_every_example():
    index = (EXAMPLES / "README.md").read_text()
    directories = [*EXAMPLES.glob("*/"), *EXAMPLES.glob("gitops/*/")]
    paths = [path.relative_to(EXAMPLES) for path in directories if path.name != "gitops"]
    assert [path for path in paths if f"]({path})" not in index] == []
