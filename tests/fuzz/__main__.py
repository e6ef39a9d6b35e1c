"""The command behind `make fuzz`."""

import faulthandler
import pickle
import resource
import signal
import tempfile
import time
from pathlib import Path

import click

from tests.fuzz.fuzzer import HANG_SECONDS, Fuzzer
from tests.fuzz.targets import TARGETS

_MEMORY_BYTES = 1024**3
"""An input that needs more is a crash."""


@click.command(context_settings={"show_default": True})
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=60.0, help="The CPU time for each target.")
@click.option("--seed", default=1, help="The same seed gives the same inputs.")
@click.option("--hang-seconds", default=float(HANG_SECONDS), help="The CPU time for one input.")
@click.option("--output", default="dist/fuzz", type=Path, help="Where failing inputs are saved.")
def main(targets, seconds, seed, hang_seconds, output):
    """Fuzz the parsers, by default all four. Exit with 1 after a crash or a hang."""
    output.mkdir(parents=True, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    faulthandler.enable()
    faulthandler.register(signal.SIGVTALRM, chain=True)
    faults = [_fuzz(name, seconds, seed, hang_seconds, output) for name in targets or TARGETS]
    raise SystemExit(any(faults))


def _fuzz(name, seconds, seed, hang_seconds, output):
    # A crash or a hang in C code ends the process, so each input is on disk before it is tried.
    current, faults = output / f"{name}-{seed}-current.pickle", 0
    click.echo(f"{name}: seed {seed}; if the process dies, its input is in {current}")
    with tempfile.TemporaryDirectory() as directory:
        fuzzer = Fuzzer(TARGETS[name], seed, Path(directory), hang_seconds=hang_seconds)
        end = time.process_time() + seconds
        while time.process_time() < end:
            files = fuzzer.next_input()
            current.write_bytes(pickle.dumps(files))
            signal.setitimer(signal.ITIMER_VIRTUAL, 6 * hang_seconds)
            if fault := fuzzer.run(files):
                faults += 1
                saved = current.rename(output / f"{name}-{seed}-{fault.number}.pickle")
                click.echo(f"{name}: seed {seed}, input {fault.number}, in {saved}\n{fault.trace}")
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    current.unlink(missing_ok=True)
    click.echo(
        f"{name}: {faults} faults in {fuzzer.tried:,} inputs;"
        f" {fuzzer.accepted / max(fuzzer.tried, 1):.0%} accepted; slowest {fuzzer.slowest:.1f} s;"
        f" {len(fuzzer.codes)} outcomes: {', '.join(sorted(fuzzer.codes))}"
    )
    return faults


if __name__ == "__main__":
    main()
