"""Options and hooks for the whole suite."""

# The tests' own MCP servers need the parts of the SDK that agentfolder.server.imports leaves out.
import mcp.server  # noqa: F401
import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--seeds",
        type=int,
        metavar="N",
        help="run the long form of the fault suite and of the approvals' orders, with N seeds",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests log half characters on purpose, which xdist cannot send between processes."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report
