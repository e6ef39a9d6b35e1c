"""The operator and the server each keep their own fields in a log line."""

import json
import re
import subprocess
import sys

CALLS = """
import logging, pathlib
ours = logging.getLogger("agentfolder.part")
ours.debug("hidden")
ours.warning("took %s", "long", extra={"count": 2, "paths": [{"a": pathlib.Path("b")}]})
logging.getLogger("library").info("hidden")
logging.getLogger("library").error("failed", extra={"body": "whole"}, exc_info=ValueError("why"))
"""


def lines_of(module):
    program = f"from agentfolder.{module}.logs import start_logging; start_logging('info'){CALLS}"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    return map(json.loads, result.stdout.splitlines())


def test_the_operators_fields_are_flat():
    ours, theirs = lines_of("controller")

    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}\+00:00", ours.pop("time"))
    assert ours == {
        "level": "warning",
        "logger": "agentfolder.part",
        "message": "took long",
        "count": 2,
        "paths": [{"a": "b"}],
    }
    assert list(theirs) == ["time", "level", "logger", "message", "exception"]
    assert theirs["exception"] == "ValueError: why"


def test_the_servers_fields_are_nested():
    ours, theirs = lines_of("server.boot")

    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{6}Z", ours.pop("timestamp"))
    assert ours == {
        "level": "WARN",
        "target": "agentfolder.part",
        "fields": {"message": "took long", "count": 2, "paths": [{"a": "b"}]},
    }
    assert theirs["fields"] == {"message": "failed", "exception": "ValueError: why"}
