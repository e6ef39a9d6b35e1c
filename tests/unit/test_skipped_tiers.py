"""`make test` skips what the machine cannot run, and in CI fails when a set-up goes wrong."""

import os
import subprocess

import pytest

from tests.support.inputs.chart import ROOT

# A user who is not root, with an old kubectl, whose downloads fail.
STAND_INS = {
    "id": "echo 1000",
    "kubectl": "echo Client Version: v1.20.0",
    "micromamba": "echo no network; exit 1",
    "openssl": "",
    "curl": "",
    "ps": "",
}


@pytest.fixture
def run_tier(tmp_path):
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    def run(tier, ci):
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": tmp_path, "CI": ci}
        command = [ROOT / "hack" / "test.sh", tier, "--version"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_tier_that_needs_root_is_skipped_even_in_ci(run_tier):
    result = run_tier("e2e", ci="true")
    assert result.returncode == 0, result.stderr
    assert "Skipping the end-to-end tests" in result.stdout
    assert "needs root" in result.stdout


def test_a_failed_download_skips_the_tier_and_says_why(run_tier):
    result = run_tier("cluster", ci="")
    assert result.returncode == 0, result.stderr
    assert "Skipping the cluster tests: installing" in result.stdout
    assert "no network" in result.stderr


def test_a_failed_download_fails_in_ci(run_tier):
    result = run_tier("cluster", ci="true")
    assert result.returncode == 1
    assert "Cannot run the cluster tests: installing" in result.stderr
