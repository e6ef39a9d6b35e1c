"""examples/repository goes from its workflow to Ready, by the commands of its guide."""

import re
import shutil

import yaml

from tests.support.cli.command_line import EXAMPLES, ROOT, run_script
from tests.support.cluster.namespace import Namespace

GUIDE = (ROOT / "docs/guides/repository.md").read_text()
VALIDATE, CHANGE = re.findall(r"```console\n(.*?)```", GUIDE, re.DOTALL)
DEPLOY, DELETE = re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)
AGENTS = ("billing", "onboarding", "support")


class Checkout:
    def __init__(self, directory, control_plane):
        self.directory = shutil.copytree(EXAMPLES / "repository", directory / "repository")
        self._variables = {
            "KUBECONFIG": str(control_plane.kubeconfig),
            "KUBECACHEDIR": str(control_plane.directory),
            "MODEL_API_KEY": "a-key",
        }

    def run(self, script):
        done = run_script(script, self.directory, **self._variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run_workflow(self):
        workflow = yaml.safe_load((self.directory / ".github/workflows/agents.yaml").read_text())
        _checkout, _install, *checks = workflow["jobs"]["validate"]["steps"]
        return "".join(self.run(step["run"]) for step in checks)

    def run_transcript(self, text):
        commands = re.findall(r"^\$ (.*\n)", text, re.MULTILINE)
        assert self.run("".join(commands)) == re.sub(r"^\$ .*\n", "", text, flags=re.MULTILINE)

    def replace_generator(self, command):
        file = self.directory / "shared/kustomization.yaml"
        kustomization = yaml.safe_load(file.read_text())
        kustomization["configMapGenerator"][-1:] = yaml.safe_load(self.run(command))[
            "configMapGenerator"
        ]
        file.write_text(yaml.dump(kustomization))


def names(ns):
    return {each["metadata"]["name"] for each in ns.list("ConfigMap")}


def test_an_edit_of_a_shared_skill_rolls_the_agents_that_use_it(operator, control_plane, tmp_path):
    checkout = Checkout(tmp_path, control_plane)
    assert checkout.run_workflow().count(": valid") == 3 * len(AGENTS)
    create_namespace, create_secret, apply, wait = DEPLOY.splitlines()
    checkout.run(f"{create_namespace}\n{create_secret}\n{apply}")
    ns = Namespace(control_plane, "staging")
    for name in AGENTS:
        ns.finish_rollout(name)
    checkout.run(wait)
    [old_skill] = [name for name in names(ns) if name.startswith("shared.refunds")]
    before = {name: ns.template(name) for name in AGENTS}

    checkout.run_transcript(VALIDATE + CHANGE)
    checkout.replace_generator(CHANGE.splitlines()[-1])
    checkout.run(apply)

    for name, skills in (("support", "skills"), ("billing", ".claude/skills")):
        ns.wait_for_new_template(before[name], name)
        assert f"{skills}/refunds/gift-cards.md" in ns.mounted_folder(name).files
        ns.finish_rollout(name)
    assert ns.get("Agent", "onboarding")["metadata"]["generation"] == 1
    assert ns.template("onboarding") == before["onboarding"]

    assert re.findall('"(.*)" deleted', checkout.run(DELETE)) == [old_skill]
    checkout.run(wait)
