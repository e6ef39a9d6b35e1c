"""A real API server for each test process, and the operator under the chart's own roles."""

import itertools
import shutil

import pytest

from tests.support.cluster.control_plane import ControlPlane
from tests.support.cluster.namespace import Namespace
from tests.support.cluster.operator_process import Operator

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    programs = ("etcd", "kube-apiserver", "kubectl", "helm")
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"not on PATH: {', '.join(missing)}; `make test-cluster` installs them")
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as plane:
        yield plane


@pytest.fixture(scope="session")
def operator_kubeconfig(control_plane):
    token = control_plane.install_chart()
    return control_plane.write_kubeconfig(control_plane.directory / "operator.json", token)


@pytest.fixture(scope="module")
def operator(request, operator_kubeconfig, tmp_path_factory):
    """Cluster-wide, with the profiles that the test's module names in PROFILES."""
    profiles = getattr(request.module, "PROFILES", None)
    directory = tmp_path_factory.mktemp("operator")
    with Operator(directory, operator_kubeconfig, profiles=profiles) as running:
        yield running


@pytest.fixture
def unwatched(control_plane, operator_kubeconfig):
    """A new namespace, for tests that need no operator or start their own."""
    with Namespace(control_plane, f"team-{next(_numbers)}") as namespace:
        yield namespace


@pytest.fixture
def ns(operator, unwatched):
    """A new namespace that the module's operator watches."""
    return unwatched
