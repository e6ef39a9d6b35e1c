"""The manual's links lead somewhere, and its manifests are ones that the product takes."""

import re
from pathlib import Path

import pytest
import yaml

from agentfolder.api.profile import load_profiles
from agentfolder.api.schema import check_manifest
from agentfolder.plan.reasons import Reason
from tests.support.inputs.manifests import agent

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/**/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def yaml_blocks_with(key):
    return [
        pytest.param(document, id=page.name)
        for page in PAGES
        for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        for document in yaml.safe_load_all(block)
        if key in document and document.get("kind", "Agent") == "Agent"
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("document", yaml_blocks_with("spec"))
def test_agents_fit_the_schema(document):
    assert check_manifest(document if "kind" in document else agent(**document["spec"])) == []


@pytest.mark.parametrize("document", yaml_blocks_with("profiles"))
def test_profiles_load(document):
    assert load_profiles(document["profiles"]).keys() >= document["profiles"].keys()


def test_every_reason_is_explained():
    page = (ROOT / "docs/status.md").read_text()
    assert [reason for reason in Reason if f"| `{reason}`" not in page] == []
