"""The fuzzer finds nothing in a few inputs for each parser, and it does find a fault."""

import pickle
import subprocess
import sys

import pytest

from tests.fuzz.fuzzer import Fuzzer
from tests.fuzz.seeds import ROOT
from tests.fuzz.targets import TARGETS

INPUTS = 200
WITH_A_FAULT = """
from agentfolder.folder.formats.a3s import acl
from tests.fuzz.__main__ import main

def faulty(line, cause):
    raise KeyError

acl._invalid = faulty
main()
"""


@pytest.mark.parametrize("name", TARGETS)
def test_no_input_crashes_or_hangs_a_parser(name, tmp_path):
    fuzzer = Fuzzer(TARGETS[name], 1, tmp_path, longest=10_000)
    faults = [fuzzer.run(fuzzer.next_input()) for _ in range(INPUTS)]
    assert [fault.trace for fault in faults if fault] == []
    assert 0.1 < fuzzer.accepted / INPUTS < 0.9
    assert len(fuzzer.codes) >= 8


def test_a_seed_gives_the_same_inputs(tmp_path):
    first, again, other = (Fuzzer(TARGETS["acl"], seed, tmp_path) for seed in (1, 1, 2))
    assert first.next_input() == again.next_input() != other.next_input()


def test_a_hang_is_a_fault(tmp_path):
    def spin(*_):
        while True:
            pass

    fuzzer = Fuzzer(TARGETS["acl"]._replace(run=spin), 1, tmp_path, hang_seconds=0.01)
    assert "Hang" in fuzzer.run(fuzzer.next_input()).trace


def test_the_command_saves_the_input_of_a_crash(tmp_path):
    flags = ["--seconds", "0.2", "--seed", "7", "--output", tmp_path, "acl"]
    done = subprocess.run(
        [sys.executable, "-c", WITH_A_FAULT, *flags], cwd=ROOT, capture_output=True, text=True
    )
    saved = min(tmp_path.iterdir())
    assert done.returncode == 1
    assert "acl: seed 7, input" in done.stdout and str(saved) in done.stdout
    assert "agent.acl" in pickle.loads(saved.read_bytes())
