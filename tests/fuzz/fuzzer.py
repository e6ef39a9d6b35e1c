"""Try mutated inputs on one target, and note those that crash or hang it."""

import signal
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from agentfolder.folder.limits import MAX_FILE_BYTES
from tests.fuzz.mutations import Mutator

HANG_SECONDS = 10
"""Of CPU time. The densest file of 1 MB takes a few, and minutes if the cost is quadratic."""
_LARGEST_NEW_SEED = 20_000


class Hang(BaseException):
    """An input took too long. It is no Exception, so that no handler in a parser takes it."""


class Fault(NamedTuple):
    number: int
    trace: str


class Fuzzer:
    """Mutates and tries a target's inputs. The same seed gives the same ones, in the same order."""

    def __init__(self, target, seed, directory, longest=MAX_FILE_BYTES, hang_seconds=HANG_SECONDS):
        self._target, self._directory, self._hang_seconds = target, directory, hang_seconds
        self._random = Random(seed)
        self._seeds = [files for files in target.seeds() if target.paths_in(files)]
        donors = [files[path] for files in self._seeds for path in target.paths_in(files)]
        self._mutator = Mutator(self._random, donors, longest)
        self._outcomes = set()
        self.tried = self.accepted = self.slowest = 0
        self.codes = Counter()

    def next_input(self):
        files = self._random.choice(self._seeds)
        return self._mutator.mutated(files, self._target.paths_in(files))

    def run(self, files):
        """The input's fault, if it has one. One with a new outcome becomes a seed."""
        self.tried += 1
        start = time.process_time()
        try:
            with _cpu_limit(self._hang_seconds):
                outcome = self._target.run(files, self._directory)
        except (Exception, Hang):
            return Fault(self.tried, traceback.format_exc(limit=-8))
        self.slowest = max(self.slowest, time.process_time() - start)
        self.accepted += outcome.is_accepted
        self.codes.update(outcome.codes)
        is_small = sum(len(path) + len(files[path]) for path in files) < _LARGEST_NEW_SEED
        if is_small and outcome.is_accepted and frozenset(outcome.codes) not in self._outcomes:
            self._outcomes.add(frozenset(outcome.codes))
            self._seeds.append(files)
        return None


@contextmanager
def _cpu_limit(seconds):
    def interrupt(*_):
        raise Hang(f"over {seconds} s of CPU time")

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
