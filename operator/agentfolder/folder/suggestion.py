"""The "did you mean" of a message."""

from collections.abc import Iterable

_LONGEST_NAME = 128
_EFFORT = 1_000_000


class Suggester:
    """Falls silent once it has done a fixed amount of work, so that huge lists stay cheap."""

    def __init__(self) -> None:
        self._effort_left = _EFFORT

    def closest(self, wanted: str, candidates: Iterable[str]) -> str | None:
        if len(wanted) > _LONGEST_NAME:
            return None
        limit = min(max(len(wanted) // 3, 1), 3)
        best, best_score = None, limit + 1
        for candidate in candidates:
            self._effort_left -= 1 + len(candidate)
            if self._effort_left < 0:
                break
            score = self._score(wanted.lower(), candidate.lower(), limit)
            if score < best_score:
                best, best_score = candidate, score
        return best

    def _score(self, wanted: str, candidate: str, limit: int) -> int:
        if wanted == candidate:
            return 0
        shorter, longer = sorted((wanted, candidate), key=len)
        if len(longer) - len(shorter) <= limit:
            self._effort_left -= len(shorter) * len(longer)
            distance = _edit_distance(shorter, longer)
            if distance <= limit and distance < len(shorter):
                return distance
        return limit if len(shorter) >= 3 and shorter in longer else limit + 1


def _edit_distance(first: str, second: str) -> int:
    above = list(range(len(second) + 1))
    for row, left in enumerate(first, 1):
        current = [row]
        for column, right in enumerate(second):
            current.append(
                min(above[column] + (left != right), above[column + 1] + 1, current[-1] + 1)
            )
        above = current
    return above[-1]
