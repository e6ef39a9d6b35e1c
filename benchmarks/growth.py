"""What one more Agent costs, from 100 Agents to 1,000 and from there to 5,000."""

from functools import partial
from itertools import pairwise

from benchmarks.first_start import Start, by_bare_client, by_operator
from benchmarks.support.figures import Effort, Figure, median_of, ratio_of

SIZES = (100, 1000, 5000)
# What still counts as no growth.
TOLERANCE = 1.25
LIMITS_MIB = {1000: 115, 5000: 170}


async def measure(effort: Effort) -> list[Figure]:
    sizes = [effort.size(size) for size in SIZES]
    starts, floors = {}, {}
    for size in sizes:
        # The largest takes minutes, which evens out noise as rounds would.
        rounds = effort._replace(rounds=1) if size == sizes[-1] else effort
        trials = partial(by_operator, size), partial(by_bare_client, size)
        starts[size], floors[size] = await rounds.interleave(*trials)
    ratios = [ratio_of(starts[size], floors[size], "seconds") for size in sizes]
    of_floor = _figure("The floor's time", floors, "seconds", "s", 1000, "ms")
    return [
        _figure("Time", starts, "seconds", "s", 1000, "ms"),
        Figure(of_floor.name, of_floor.measured),
        Figure(
            "The operator's time against the floor's, at those sizes",
            f"{' / '.join(f'{ratio:.2f}' for ratio in ratios)} times",
            "no growth",
            ratios[-1] <= TOLERANCE * ratios[-2],
        ),
        _figure("Operator's CPU time", starts, "cpu_seconds", "s", 1000, "ms"),
        _figure("Peak memory", starts, "peak_mib", "MiB", 1024, "KiB"),
        *(_peak(effort.size(size), starts, limit) for size, limit in LIMITS_MIB.items()),
    ]


def _peak(size: int, starts: dict[int, list[Start]], limit_mib: int) -> Figure:
    peak = median_of(starts[size], "peak_mib")
    name = f"Peak memory of a start with {size:,} Agents"
    return Figure(name, f"{peak:.0f} MiB", f"at most {limit_mib} MiB", peak <= limit_mib)


def _figure(
    what: str, starts: dict[int, list[Start]], field: str, unit: str, factor: int, small_unit: str
) -> Figure:
    """By differences, since the fixed cost of a process would flatter the larger sizes."""
    totals = {size: median_of(samples, field) for size, samples in starts.items()}
    early, late = (
        factor * (totals[more] - totals[fewer]) / (more - fewer) for fewer, more in pairwise(totals)
    )
    return Figure(
        f"{what} of a start with {' / '.join(f'{size:,}' for size in totals)} Agents",
        f"{' / '.join(f'{total:.1f}' for total in totals.values())} {unit};"
        f" each further Agent {early:.1f}, then {late:.1f} {small_unit}",
        "no growth for each Agent",
        late <= TOLERANCE * early,
    )
