"""`agentfolder validate` as a whole process: on a small folder, and on ever larger ones."""

import json
import sys
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

from agentfolder.folder.limits import MAX_FOLDER_BYTES
from benchmarks.support.figures import Effort, Figure, median_of, ratio_of, require
from benchmarks.support.folders import large_folder, small_folder
from benchmarks.support.processes import AGENTFOLDER, Timing, run_to_end
from tests.support.server.agent_servers import write_folder

SIZES = (MAX_FOLDER_BYTES // 16, MAX_FOLDER_BYTES // 4, MAX_FOLDER_BYTES)
# A process this short is noisy, and cheap to repeat.
REPEATS = 5
# What still counts as linear. Quadratic would be 4.
TOLERANCE = 1.5


async def measure(effort: Effort) -> list[Figure]:
    sizes = [effort.size(size) for size in SIZES]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [
            write_folder(Path(scratch, str(number)), files)
            for number, files in enumerate([small_folder("small"), *map(large_folder, sizes)])
        ]
        await _validate(folders[0])  # Compiles the bytecode.
        repeated = effort._replace(rounds=effort.size(REPEATS) * effort.rounds)
        floor, small, *large = await repeated.interleave(
            _import_libraries, *(partial(_validate, folder) for folder in folders)
        )

    ratio = ratio_of(small, floor, "seconds")
    times = {
        size / 2**20: median_of(runs, "cpu_seconds")
        for size, runs in zip(sizes, large, strict=True)
    }
    early, late = ((times[more] - times[less]) / (more - less) for less, more in pairwise(times))
    return [
        Figure(
            "`agentfolder validate` on a 5 KB folder",
            f"{1000 * median_of(small, 'seconds'):.0f} ms, {ratio:.2f} times"
            f" `import yaml, pydantic` ({ratio_of(small, floor, 'cpu_seconds'):.2f} by CPU time)",
            "at most 2 times",
            ratio <= 2,
        ),
        Figure(
            f"Its CPU time on {' / '.join(f'{size:.2g}' for size in times)} MiB",
            f"{' / '.join(f'{1000 * seconds:.0f}' for seconds in times.values())} ms;"
            f" each further MiB {1000 * early:.0f}, then {1000 * late:.0f} ms",
            "linear",
            late <= TOLERANCE * early,
        ),
    ]


async def _import_libraries() -> Timing:
    return run_to_end([sys.executable, "-c", "import yaml, pydantic"])[0]


async def _validate(folder: Path) -> Timing:
    timing, output = run_to_end([AGENTFOLDER, "validate", "--output=json", str(folder)])
    verdict = json.loads(output)
    require(verdict["valid"] and verdict["digest"], f"not valid: {output}")
    return timing
