"""The results of checks, which all Agents with the same files share."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from weakref import WeakKeyDictionary, WeakValueDictionary

from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.revisions.snapshot import Snapshot

# Results above the first size are kept only while they fit into the second together.
_ALWAYS_KEPT_BYTES = 128 * 1024
_BULKY_BYTES_IN_ALL = 32 * 1024 * 1024

_Check = Callable[[], CheckedFolder]


class CheckCost(IntEnum):
    """The least that a check is known to cost."""

    SMALL = 0
    MEDIUM = 1
    HIGH = 2


@dataclass(eq=False, slots=True, weakref_slot=True)
class SharedCheck:
    """The check of one set of files. It lives as long as the record of some Agent holds it."""

    cost: CheckCost = CheckCost.SMALL
    result: CheckedFolder | None = None
    """None until it has run, and after an eviction."""
    result_bytes: int = 0
    depends_on_name: bool = False
    """There is no result, since each Agent needs a check under its own name."""
    snapshot: Snapshot | None = None
    """Some Agent's, without content, whose lists of files the others reuse."""


class CheckResults:
    """The checks by their inputs. Of bulky results, the least recently used are evicted.

    Of those that exceed that budget by themselves only one is held whole, even within a pass.
    """

    def __init__(self) -> None:
        self._checks: WeakValueDictionary[str, SharedCheck] = WeakValueDictionary()
        self._bulky: WeakKeyDictionary[SharedCheck, None] = WeakKeyDictionary()
        self._whole: WeakKeyDictionary[_Check, CheckedFolder] = WeakKeyDictionary()

    def check_of(self, inputs: str) -> SharedCheck:
        return self._checks.setdefault(inputs, SharedCheck())

    def store(
        self, check: SharedCheck, result: CheckedFolder, again: _Check, files_bytes: int
    ) -> None:
        """Give a check its result. `again` repeats the check, and holds `files_bytes` for that."""
        if (size := _size_of(result)) > _BULKY_BYTES_IN_ALL:
            self._whole = WeakKeyDictionary({again: result})
            result = replace(result.without_needs(), reload=partial(self._reload, again))
            size = _size_of(result) + files_bytes
        check.result_bytes, check.result = size, result

    def drop_whole(self) -> None:
        """Make room for a check whose result may be as large."""
        self._whole = WeakKeyDictionary()

    def _reload(self, again: _Check) -> CheckedFolder:
        if (result := self._whole.get(again)) is None:
            self.drop_whole()
            result = self._whole[again] = again()
        return result

    def note_use(self, check: SharedCheck) -> None:
        """Make room for a result in use. It stays, however large, for others that share it."""
        if check.result_bytes > _ALWAYS_KEPT_BYTES:
            self._bulky.pop(check, None)
            self._evict(check.result_bytes)
            self._bulky[check] = None

    def _evict(self, needed_bytes: int) -> None:
        excess = needed_bytes + sum(each.result_bytes for each in self._bulky) - _BULKY_BYTES_IN_ALL
        for check in list(self._bulky):
            if excess <= 0:
                break
            excess -= check.result_bytes
            check.result = None
            del self._bulky[check]


def _size_of(result: CheckedFolder) -> int:
    """An upper estimate of its bytes. Counting stops once it cannot be kept beside another."""
    size = 0
    for part in _parts((result.problems, result.report, result.stdio_servers, result.hooks)):
        size += sys.getsizeof(part)
        if size > _BULKY_BYTES_IN_ALL:
            break
    return size


def _parts(holder: object) -> Iterator[object]:
    if isinstance(holder, dict):
        holder = tuple(holder.items())
    if type(holder) is str:
        yield holder
    elif isinstance(holder, tuple | frozenset):
        yield holder
        for each in holder:
            yield from _parts(each)
