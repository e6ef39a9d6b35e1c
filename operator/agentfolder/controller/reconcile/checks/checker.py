"""Run the checks of folders so that costly ones hold up neither the workers nor cheap ones.

A check is tried with a small allowance of work on the event loop, then with a larger one in a
thread, and then without any in another. An Agent that has to wait for a slot ends its pass.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.checks.results import (
    CheckCost,
    CheckResults,
    SharedCheck,
)
from agentfolder.controller.reconcile.slots import PassSlots, Slot
from agentfolder.folder.allowance import AllowanceSpentError, allowance
from agentfolder.folder.findings import grouping_after
from agentfolder.plan.checks.condensing import condensed
from agentfolder.plan.checks.folder import (
    ANY_NAME,
    AssembledFolder,
    CheckedFolder,
    FolderSize,
    check_files,
)

_SMALL = FolderSize(total_bytes=64 * 1024, files=100)
# A pass holds a folder about three times over, and its snapshot and pods list every file.
_LARGE = FolderSize(total_bytes=1_000_000, files=500)
_ALLOWANCES = {CheckCost.SMALL: 2_000, CheckCost.MEDIUM: 50_000, CheckCost.HIGH: None}
_MOST_UNGROUPED = 5_000
# Every pass goes through all of a folder's requirements.
_SLOW_TO_PLAN_BYTES = 4 * 1024 * 1024

Result = TypeVar("Result")


class FolderChecker:
    """Checks each set of files once. Any method may raise `LimitReachedError`."""

    def __init__(self, slots: PassSlots) -> None:
        self._results, self._slots = CheckResults(), slots
        self._on_loop = asyncio.Lock()
        # More threads would only share the interpreter's lock, and add up their memory.
        self._threads = {
            cost: ThreadPoolExecutor(max_workers=1, thread_name_prefix="check")
            for cost in (CheckCost.MEDIUM, CheckCost.HIGH)
        }

    def admit(self, agent: Key, size: FolderSize) -> None:
        """Take the slot that a pass needs to hold so much of a folder."""
        if size.exceeds(_LARGE):
            self._slots.take(agent, Slot.LARGE_FOLDER)

    async def compute(self, agent: Key, work: Callable[[], Result]) -> Result:
        """Do work that grows with the folder: in a thread, if the folder is large or costly."""
        with grouping_after(_MOST_UNGROUPED):
            is_large = self._slots.holds(agent, Slot.LARGE_FOLDER)
            return await asyncio.to_thread(work) if is_large else work()

    def known_result(self, agent: Key, check: SharedCheck) -> CheckedFolder | None:
        """The result under the Agent's name, if it is at hand."""
        if (result := check.result) is None:
            return None
        self._results.note_use(check)
        if result.reload or check.result_bytes > _SLOW_TO_PLAN_BYTES:
            self._slots.take(agent, Slot.COSTLY_FOLDER)
        return result.named(agent.name)

    async def result(
        self, agent: Key, files: AssembledFolder, checks: list[SharedCheck]
    ) -> CheckedFolder:
        """Check the files, unless that has been done.

        `checks` is filled with what the Agent must hold on to, even if it has to wait. The last
        one has the result.
        """
        identity = files.identity
        while True:
            shared = self._results.check_of(identity)
            own = [self._results.check_of(identity + agent.name)] if shared.depends_on_name else []
            checks[:] = [shared, *own]
            if result := self.known_result(agent, checks[-1]):
                return result
            await self._attempt(agent, checks[-1], files, agent.name if own else ANY_NAME)

    async def _attempt(
        self, agent: Key, check: SharedCheck, files: AssembledFolder, name: str
    ) -> None:
        if files.size.exceeds(_SMALL):
            check.cost = max(check.cost, CheckCost.MEDIUM)
        if (cost := check.cost) is CheckCost.SMALL:
            async with self._on_loop:
                await asyncio.sleep(0)  # Let the Lease be renewed between a crowd of these.
                self._run(check, cost, files, name)
            return
        if cost is CheckCost.HIGH:
            self._slots.take(agent, Slot.COSTLY_FOLDER)
            self._results.drop_whole()
        else:
            self._slots.take(agent, Slot.CHECK)
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._threads[cost], self._run, check, cost, files, name)

    def _run(self, check: SharedCheck, cost: CheckCost, files: AssembledFolder, name: str) -> None:
        """Give the check its result, or else what has been learnt about it."""
        if check.result or check.depends_on_name or check.cost > cost:
            return  # Another Agent was ahead of this one in the thread.
        checking = partial(_checked, files, name)
        try:
            with allowance(_ALLOWANCES[cost]):
                result = checking()
        except AllowanceSpentError:
            check.cost = CheckCost(cost + 1)
            return
        if name == ANY_NAME and result.depends_on_name:
            check.depends_on_name = True
        else:
            self._results.store(check, result, checking, files.size.total_bytes)


def _checked(files: AssembledFolder, name: str) -> CheckedFolder:
    with grouping_after(_MOST_UNGROUPED):
        return condensed(check_files(files, name))
