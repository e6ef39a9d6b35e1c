"""The pull-request check and the pre-commit hook."""

import shlex
import shutil

import yaml

from tests.support.cli.command_line import (
    EXAMPLES,
    MISSPELT_TOOL,
    ROOT,
    run,
    run_script,
    write_folder,
)
from tests.support.cli.example_manifests import KUSTOMIZATION, require_program


def run_workflow(checkout):
    require_program("kubectl")
    workflow = yaml.safe_load((EXAMPLES / "gitops/pull-request/agents.yaml").read_text())
    scripts = [step.get("run", "") for step in workflow["jobs"]["validate"]["steps"]]
    return [
        run_script(script, checkout, GITHUB_WORKSPACE=str(checkout))
        for script in scripts
        if "agentfolder " in script
    ]


def test_the_workflow_passes_the_example_and_annotates_a_bad_edit(tmp_path):
    copy = shutil.copytree(KUSTOMIZATION, tmp_path / KUSTOMIZATION.relative_to(ROOT))
    assert [step.returncode for step in run_workflow(tmp_path)] == [0, 0, 0]
    write_folder(copy, {"agent/instructions.md": MISSPELT_TOOL})
    files, _, manifests = run_workflow(tmp_path)
    assert (files.returncode, manifests.returncode) == (1, 1)
    assert "file=examples/gitops/kustomize/agent/instructions.md,line=4::" in files.stdout
    assert "::error title=UnknownTool::default/greeter: instructions.md:4: " in manifests.stdout


def test_the_workflow_fails_for_a_file_that_the_kustomization_lacks(tmp_path):
    copy = shutil.copytree(KUSTOMIZATION, tmp_path / KUSTOMIZATION.relative_to(ROOT))
    write_folder(copy, {"agent/instructions/more.md": "Smile.\n"})
    assert [step.returncode for step in run_workflow(tmp_path)] == [0, 1, 0]


def test_the_hook_checks_the_agent_directory(tmp_path, monkeypatch):
    hook, _ = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"]) + hook["args"]
    monkeypatch.chdir(tmp_path)
    run("init", "agent")
    run(*arguments)
    write_folder(tmp_path, {"agent/instructions.md": MISSPELT_TOOL})
    run(*arguments, status=1)
