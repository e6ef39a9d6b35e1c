"""The hardware and the versions that a table belongs to."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    versions = [f"Python {platform.python_version()}"]
    for program in filter(shutil.which, ("kube-apiserver", "etcd")):
        said = subprocess.check_output([program, "--version"], text=True)
        versions += [f"{program} {number}" for number in re.findall(r"\d+\.\d+\.\d+", said)[:1]]
    load = f"Load average at the start: {os.getloadavg()[0]:.1f}."
    return f"{cores}, {memory:.0f} GiB; {', '.join(versions)}. {load}"
