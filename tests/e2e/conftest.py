"""One node, one install of the chart and one model for all tests, and a namespace for each.

`make test-e2e` starts the node, loads the image and runs pytest on the node, where Services and
their DNS names work.
"""

import fcntl
import os
import re
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.e2e.node import (
    OPERATOR_NAMESPACE,
    AgentNamespace,
    Namespace,
    install_model,
    install_operator,
)

LOCKS = Path("/run")  # the node's own


@contextmanager
def locked(name, mode):
    """Among pytest's workers."""
    with (LOCKS / f"{name}.lock").open("a") as file:
        fcntl.flock(file, mode)
        yield


@pytest.fixture(scope="session")
def installed():
    if os.environ.get("E2E") != "true":
        pytest.skip("needs a real node: run make test-e2e")
    with locked("install", fcntl.LOCK_EX):
        if not (done := LOCKS / "installed").exists():
            Namespace(OPERATOR_NAMESPACE).create()
            install_operator()
            install_model()
            done.touch()


@pytest.fixture
def alone(installed):
    """For a test that disturbs the operator: it waits for the others, and puts all back."""
    with locked("operator", fcntl.LOCK_EX):
        yield
        install_operator()


@pytest.fixture
def turn(request, installed):
    if "alone" in request.fixturenames:
        yield request.getfixturevalue("alone")
    else:
        with locked("operator", fcntl.LOCK_SH):
            yield


@pytest.fixture
def ns(request, turn):
    name = re.sub("[^a-z0-9]+", "-", request.node.name.removeprefix("test_").lower())
    with AgentNamespace(f"{name[:30].strip('-')}-{uuid.uuid4().hex[:4]}") as namespace:
        yield namespace


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: "alone" in item.fixturenames and "installed" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and call.when == "call" and (namespace := item.funcargs.get("ns")):
        report.sections.append((f"namespace {namespace.name}", namespace.describe()))
    return report
