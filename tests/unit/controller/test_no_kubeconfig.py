"""Without a usable kubeconfig the operator says so, and quotes nothing of the file."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("content", ["", "token: [hunter22"])
def test_it_names_the_cause(tmp_path, content):
    (tmp_path / "config").write_text(content)

    done = subprocess.run(
        [sys.executable, "-m", "agentfolder", "operator"],
        env=os.environ | {"KUBECONFIG": str(tmp_path / "config")},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 1
    assert "is not a kubeconfig in YAML" in done.stderr
    assert "hunter22" not in done.stdout + done.stderr
