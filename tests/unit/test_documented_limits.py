"""The values in docs/limits.md are those of the code."""

import re
from pathlib import Path
from pkgutil import resolve_name

import yaml

from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.startup import prepare

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs/limits.md").read_text()
ROWS = re.findall(r"^\| (.*?) \| (.*?) \|", PAGE, re.MULTILINE)
CONSTANTS = yaml.safe_load((HERE / "documented_limits.yaml").read_text())
# The code may count a size in bytes, and a time in seconds or milliseconds.
FACTORS = {
    "KiB": [1 << 10],
    "MiB": [1 << 20],
    "s": [1000],
    "minute": [60, 60_000],
    "hour": [3600, 3_600_000],
}


def stated(row):
    """The numbers in the value of the row with this name, or else the only one that starts so."""
    exact = [value for name, value in ROWS if name == row]
    [value] = exact or [value for name, value in ROWS if name.startswith(row)]
    return {
        int(digits.replace(",", "")) * factor
        for digits, unit in re.findall(rf"(\d[\d,]*)(?: ({'|'.join(FACTORS)})s?\b)?", value)
        for factor in (1, *FACTORS.get(unit, []))
    }


def constants_in(places):
    for module, *names in map(str.split, places.split(";")):
        yield from (resolve_name(f"agentfolder.{module}:{name}") for name in names)


def test_constants():
    wrong = {
        row: unstated
        for row, places in CONSTANTS.items()
        if (unstated := set(constants_in(places)) - stated(row))
    }
    assert wrong == {}


def test_the_defaults_of_variables(tmp_path):
    (folder := tmp_path / "agent").mkdir()
    (folder / "CLAUDE.md").write_text("Answer.")
    variables = {"MODEL": "m", "MODEL_BASE_URL": "http://localhost/", "HOME": str(tmp_path)}
    settings = prepare(variables, ServeArguments(folder)).settings
    defaults = {
        "A request without its files": settings.api.max_request_bytes,
        "JSON values in a request": settings.api.max_values,
        "A message's files together": settings.api.max_attachment_bytes,
        "One caller's runs": settings.api.rules.max_queued_runs,
        "Runs that a server works on": settings.worker.runs.workers,
        "A lease on a run": settings.worker.runs.lease_seconds,
        "A reply of the model": settings.worker.model.timeout_seconds,
        "A finished run's life": settings.retention_days,
    }
    assert {row: value for row, value in defaults.items() if value not in stated(row)} == {}
