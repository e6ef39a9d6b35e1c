"""The manual's `kubectl apply --prune` deletes an agent's spare ConfigMaps, and nothing else."""

import re
import shlex

from tests.support.cli.command_line import INSTRUCTIONS, MODEL, ROOT, run, write_folder
from tests.support.cluster.namespace import Namespace

[COMMANDS] = re.findall(r"```sh\n([^`]*--prune[^`]*)```", (ROOT / "docs/cli.md").read_text())
SKILL = "---\ndescription: Helps.\n---\nBe kind.\n"


def packed_in(ns):
    return {each["metadata"]["name"] for each in ns.list("ConfigMap")} - ns.snapshots()


def test_only_the_agents_own_spare_configmap_goes(ns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    large = {f"skills/kit/{n}.txt": "a" * 200_000 for n in range(2)}
    write_folder(
        tmp_path / "agent", {"instructions.md": INSTRUCTIONS, "skills/kit/SKILL.md": SKILL}
    )
    write_folder(tmp_path / "agent", large)
    write_folder(tmp_path, {"tone/SKILL.md": SKILL})

    def pack(name, namespace):
        flags = ("--name", name, "-n", namespace.name, "--with", "tone:skills/tone", *MODEL)
        return run("pack", "agent", *flags).stdout

    with Namespace(ns.control_plane, f"{ns.name}-other") as elsewhere:
        outputs = {"a": pack("helper", ns), "b": pack("desk", ns), "c": pack("helper", elsewhere)}
        write_folder(tmp_path / "deploy", {f"{name}.yaml": text for name, text in outputs.items()})
        ns.control_plane.kubectl("apply", "-f", "deploy")
        assert sum(name.startswith("shared.") for name in packed_in(ns)) == 1
        served = [ns.finish_rollout(name) for name in ("helper", "desk")]
        before, snapshots = packed_in(ns), ns.snapshots()
        (tmp_path / "agent/skills/kit/1.txt").unlink()
        write_folder(tmp_path, {"tone/SKILL.md": f"{SKILL}Be brief.\n"})
        write_folder(tmp_path, {"helper.yaml": pack("helper", ns)})

        for command in COMMANDS.splitlines():
            ns.control_plane.kubectl(*shlex.split(command)[1:])

        ns.status("RollingOut", "helper")
        assert before - packed_in(ns) == {"helper.2"}
        assert ns.snapshots() > snapshots
        assert "helper.2" in packed_in(elsewhere)
        assert ns.status("Ready", "desk") == served[1]
