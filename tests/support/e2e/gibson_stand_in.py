"""A stand-in for a Gibson agent's image, and for the platform that it enrols with.

It keeps the SDK's contract with its pod: the variables, a host key that is made once, a bootstrap
token that is sent only with a new key, an exit when enrolment fails, and health on port 8080.
"""

import hashlib
import io
import json
import os
import shutil
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.support.e2e.node import NODE_ADDRESS, shell

IMAGE = "localhost/gibson-stand-in:1"
PROGRAM = b"""#!/busybox sh
set -eu
key=${GIBSON_HOST_KEY_PATH:-$HOME/.gibson/host_key.json} token=
if [ ! -f "$key" ]; then
  /busybox mkdir -p "${key%/*}"
  (umask 077; /busybox cat /proc/sys/kernel/random/uuid >"$key")
  token=$GIBSON_BOOTSTRAP_TOKEN
fi
/busybox wget -q -O - "$GIBSON_URL/register?key=$(/busybox cat "$key")&token=$token"
trap exit TERM
/busybox httpd -f -p "${GIBSON_HEALTH_PORT:-8080}" -h / &
wait
"""


def _tar(files):
    with io.BytesIO() as buffer:
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))
        return buffer.getvalue()


def load_image(directory):
    busybox = Path(shutil.which("busybox")).read_bytes()
    layer = _tar({"busybox": busybox, "agent": PROGRAM, "healthz": b"ok", "readyz": b"ok"})
    config = {
        "os": "linux",
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "config": {"User": "65532:65532", "Entrypoint": ["/agent"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [IMAGE], "Layers": ["layer.tar"]}]
    described = {"manifest.json": manifest, "config.json": config}
    files = {name: json.dumps(value).encode() for name, value in described.items()}
    (archive := directory / "image.tar").write_bytes(_tar(files | {"layer.tar": layer}))
    shell("ctr", "-n", "k8s.io", "images", "import", archive)


@contextmanager
def platform(token):
    """Its URL, and the (key, token) of each registration that it accepted."""
    accepted = []

    class Registration(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            known = query["key"] == accepted[0][0] if accepted else query.get("token") == token
            if known:
                accepted.append((query["key"], query.get("token")))
            self.send_response(200 if known else 401)
            self.end_headers()

    with HTTPServer((NODE_ADDRESS, 0), Registration) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{NODE_ADDRESS}:{server.server_port}", accepted
        finally:
            server.shutdown()
