"""Each format in the table is complete. `cli/test_init.py` validates its starter."""

from importlib import import_module
from pathlib import Path

import pytest

from agentfolder.folder import formats
from agentfolder.folder.formats.registry import FORMATS
from tests.support.inputs.folder_reports import report_of

DOCS = Path(__file__).parents[3] / "docs"


def test_the_table_lists_exactly_the_packages():
    modules = Path(formats.__file__).parent.glob("*/__init__.py")
    packages = {f"{formats.__name__}.{module.parent.name}" for module in modules}
    assert packages == {format.package for format in FORMATS.values()}


@pytest.mark.parametrize("name", FORMATS)
def test_a_formats_layout_bears_its_name(name):
    assert import_module(FORMATS[name].package).LAYOUT.format == name


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_has_a_page_that_the_overview_links(name):
    assert (DOCS / f"formats/{name}.md").is_file()
    assert f"(formats/{name}.md)" in (DOCS / "formats.md").read_text()


def test_a_folder_without_an_agent_is_told_each_formats_main_file():
    (finding,) = report_of({}).findings
    assert finding.message.startswith("no agent found; add instructions.md (adam, a3s")
    for format in FORMATS.values():
        names = finding.message.partition(f" {format.main_file} (")[2].partition(")")[0]
        assert format.name in names.split(", ")
