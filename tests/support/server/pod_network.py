"""A network namespace of the test's own, as a pod has: loopback and one address."""

import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import pytest

_SET_UP = {
    "ipv6-only": ("fd00::5", "ip address add fd00::5/128 dev lo nodad"),
    "ipv6-disabled": (
        "192.0.2.5",
        "echo 1 >/proc/sys/net/ipv6/conf/all/disable_ipv6 && ip address add 192.0.2.5/32 dev lo",
    ),
}
KINDS = tuple(_SET_UP)


class PodNetwork(NamedTuple):
    host: str
    """The pod's address, as a URL spells it."""
    enter: tuple[str, ...]
    """Put before a command, to run it in the namespace."""

    def answers(self, port, path):
        """Whether a probe of the pod's address succeeds."""
        url = f"http://{self.host}:{port}{path}"
        probe = [*self.enter, "curl", "-fsg", "--noproxy", "*", "-m", "10", url]
        return subprocess.run(probe, capture_output=True).returncode == 0


@contextmanager
def pod_network(kind):
    address, set_up = _SET_UP[kind]
    script = f"unshare -rn sh -c 'ip link set lo up && {set_up} && echo $$ && exec cat'"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(script, shell=True, text=True, **pipes) as holder:
        if not (pid := holder.stdout.readline().strip()):
            pytest.skip(f"cannot make a network namespace: {holder.stderr.read().strip()}")
        enter = ("nsenter", "--target", pid, "--user", "--net", "--preserve-credentials")
        yield PodNetwork(f"[{address}]" if ":" in address else address, enter)
