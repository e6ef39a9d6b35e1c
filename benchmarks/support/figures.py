"""Rounds of measurements, and the table that they end in."""

import sys
from collections.abc import Awaitable, Callable, Iterable
from statistics import median
from typing import NamedTuple, TypeVar

Sample = TypeVar("Sample")


class Figure(NamedTuple):
    name: str
    measured: str
    target: str = ""
    met: bool = True


class Effort(NamedTuple):
    rounds: int
    scale: float

    def size(self, full: int) -> int:
        return max(1, round(full * self.scale))

    async def interleave(self, *trials: Callable[[], Awaitable[Sample]]) -> list[list[Sample]]:
        """Each trial's samples. Trials take turns, so a change of load meets all of them."""
        samples: list[list[Sample]] = [[] for _ in trials]
        for _ in range(self.rounds):
            for trial, its_samples in zip(trials, samples, strict=True):
                its_samples.append(await trial())
                progress(f"  {its_samples[-1]}")
        return samples


class WorkNotDoneError(Exception):
    """A figure would be worthless, because what it timed did not happen."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise WorkNotDoneError(otherwise)


def median_of(samples: Iterable[Sample], field: str) -> float:
    return float(median(getattr(sample, field) for sample in samples))


def ratio_of(samples: Iterable[Sample], floors: Iterable[Sample], field: str) -> float:
    """The median of each round's own ratio."""
    pairs = zip(samples, floors, strict=True)
    return float(median(getattr(sample, field) / getattr(floor, field) for sample, floor in pairs))


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def table(figures: Iterable[Figure]) -> str:
    rows = [("Figure", "Measured", "Target"), ("---", "---", "---")]
    for name, measured, target, met in figures:
        rows.append((name, measured, target if met else f"{target}: **missed**"))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
