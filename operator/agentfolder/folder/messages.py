"""Parts of a finding's message: users' text made safe to show, and "did you mean" hints."""

import re
from collections.abc import Callable, Iterable

from agentfolder.folder.allowance import spend_allowance

CURLY_QUOTES = re.compile("[\u2018\u2019\u201c\u201d\u201e]")
CURLY_QUOTES_FIX = 'replace the curly (smart) quotes with straight ones (")'
CODE_FENCE_FIX = "remove the Markdown code fence (```) around the file"

_NAME_LENGTH = 80
_LISTED_NAMES = 8
_VALUE_AFTER_NAME = re.compile("(?<=[:=]).+", re.DOTALL)
_QUALIFIED_NAME = re.compile(r"[-\w.:]{1,128}")
_LONGEST_NAME_TO_CORRECT = 128
_MAX_COMPARISONS = 1_000_000
_COMPARISONS_PER_VALUE = 25


def printable(text: str, length: int) -> str:
    """The text cut to `length`, with unprintable characters escaped."""
    shown = text[:length]
    if not shown.isprintable():
        shown = "".join(
            c if c.isprintable() else c.encode("unicode_escape").decode() for c in shown
        )
    return shown + "..." * (len(text) > length)


def quoted(name: str) -> str:
    """A name in quotes, cut at `:` or `=`, since a mistyped pair or URL could hold a secret."""
    bare = _VALUE_AFTER_NAME.sub("...", name[: _NAME_LENGTH + 1], count=1)
    return f'"{printable(bare, _NAME_LENGTH)}"'


def quoted_whole(name: str) -> str:
    """A name that the folder defines, in quotes. One such as `plugin:skill` is not cut."""
    return f'"{name}"' if _QUALIFIED_NAME.fullmatch(name) else quoted(name)


def listed(names: Iterable[str], quote: Callable[[str], str] = quoted) -> str:
    """The first few names, quoted, with commas between them."""
    shown: list[str] = []
    for name in names:
        if len(shown) == _LISTED_NAMES:
            return ", ".join(shown) + " and more"
        shown.append(quote(name))
    return ", ".join(shown)


def did_you_mean(name: str) -> str:
    return f"did you mean {quoted_whole(name)}?"


class Suggester:
    """Finds the known name that is closest to a misspelt one.

    It stops suggesting after a fixed amount of work, so that huge lists stay cheap.
    """

    def __init__(self) -> None:
        self._comparisons_left = _MAX_COMPARISONS
        self._by_letters: dict[tuple[str, ...], dict[str, str]] = {}

    def suggest(self, wanted: str, candidates: Iterable[str], otherwise: str) -> str:
        """The fix for a name that is not known."""
        closest = self.closest(wanted, candidates)
        return otherwise if closest is None else did_you_mean(closest)

    def misspelt(self, name: str, known: tuple[str, ...]) -> str | None:
        """The known name that `name` is a slip for, as opposed to one that it merely contains."""
        if known not in self._by_letters:
            self._by_letters[known] = {_letters(each): each for each in known}
        by_letters, letters = self._by_letters[known], _letters(name)
        if letters in by_letters:
            return by_letters[letters]
        if not self.spend(len(known)):
            return None
        alike = (each for each in by_letters if abs(len(each) - len(letters)) <= 2)
        closest = self.closest(letters, alike)
        return None if closest is None else by_letters[closest]

    def closest(self, wanted: str, candidates: Iterable[str]) -> str | None:
        if len(wanted) > _LONGEST_NAME_TO_CORRECT:
            return None
        limit = min(max(len(wanted) // 3, 1), 3)
        best, best_score = None, limit + 1
        for candidate in candidates:
            if not self.spend(1 + len(candidate)):
                break
            score = self._score(wanted.lower(), candidate.lower(), limit)
            if score < best_score:
                best, best_score = candidate, score
        return best

    def spend(self, comparisons: int) -> bool:
        """Counts work on a hint, and says whether it may still be done."""
        self._comparisons_left -= comparisons
        return self._comparisons_left >= 0

    def _score(self, wanted: str, candidate: str, limit: int) -> int:
        if wanted == candidate:
            return 0
        shorter, longer = sorted((wanted, candidate), key=len)
        if len(longer) - len(shorter) <= limit:
            spend_allowance(len(shorter) * len(longer) // _COMPARISONS_PER_VALUE)
            self._comparisons_left -= len(shorter) * len(longer)
            distance = _edit_distance(shorter, longer)
            if distance <= limit and distance < len(shorter):
                return distance
        return limit if len(shorter) >= 3 and shorter in longer else limit + 1


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _edit_distance(first: str, second: str) -> int:
    """The number of slips between two names. Two letters in the wrong order are one slip."""
    two_above = above = list(range(len(second) + 1))
    for row, left in enumerate(first, 1):
        current = [row]
        for column, right in enumerate(second):
            slips = min(above[column] + (left != right), above[column + 1] + 1, current[-1] + 1)
            if row > 1 and column and left == second[column - 1] and right == first[row - 2]:
                slips = min(slips, two_above[column - 1] + 1)
            current.append(slips)
        two_above, above = above, current
    return above[-1]
