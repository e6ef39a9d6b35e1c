"""A 10 MiB folder with awkward names arrives in the pod byte for byte."""

import hashlib
import json
import random

from tests.support.cli.command_line import write_folder
from tests.support.e2e.node import instructions

SKILL = "skills/shelf-0"
SCRIPT = f"{SKILL}/scripts/run it.sh"
LISTING = """
import hashlib, json, os
found = {}
os.chdir("/etc/adam/agent")
for directory, below, names in os.walk(".", followlinks=True):
    below[:] = [name for name in below if not name.startswith("..")]
    for path in (os.path.join(directory, name) for name in names):
        digest = hashlib.sha256(open(path, "rb").read()).hexdigest()
        found[path[2:]] = [digest, os.access(path, os.X_OK)]
print(json.dumps(found))
"""


def large_folder():
    noise = random.Random(0)
    texts = instructions("You keep an archive.") | {
        f"{SKILL}/scripts/__init__.py": "",
        f"{SKILL}/café crème/résumé 日本語.md": "\ufeffcrème  \r\n\tbrûlée\r\n\n\n",
        SCRIPT: "#!/bin/sh\necho ok",
    }
    files = {path: text.encode() for path, text in texts.items()}
    # A skill holds at most 1 MiB.
    for name in (f"shelf-{number}" for number in range(16)):
        skill = f"---\nname: {name}\ndescription: Finds records.\n---\nLook.\n"
        files[f"skills/{name}/SKILL.md"] = skill.encode()
        for copy in range(2):
            files[f"skills/{name}/données/scan {copy}.bin"] = noise.randbytes(160 << 10)
            files[f"skills/{name}/données/text {copy}.txt"] = (
                noise.randbytes(80 << 10).hex().encode()
            )
    return files


def test_pack_and_plain_apply(ns, tmp_path):
    files = large_folder()
    assert sum(map(len, files.values())) > 10 << 20
    (write_folder(tmp_path, files) / SCRIPT).chmod(0o755)

    ns.deploy("archive", tmp_path)
    status = ns.wait("archive")["status"]

    assert json.loads(ns.exec("archive", "python", "-c", LISTING)) == {
        path: [hashlib.sha256(data).hexdigest(), path == SCRIPT] for path, data in files.items()
    }
    mounted = ns.exec("archive", "agentfolder", "validate", "/etc/adam/agent", "--output", "json")
    assert json.loads(mounted)["digest"] == status["servingDigest"]
