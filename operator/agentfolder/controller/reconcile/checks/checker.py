"""Run the checks of folders so that costly ones hold up neither the workers nor cheap ones.

A check is tried with a small allowance of work on the event loop, then with a larger one in a
thread, and then without any in another. An Agent that has to wait for a slot ends its pass.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.checks.results import (
    CheckCost,
    CheckResults,
    SharedCheck,
    size_of,
)
from agentfolder.controller.reconcile.limiter import Limiter
from agentfolder.folder.allowance import AllowanceSpentError, allowance
from agentfolder.folder.findings import grouping_after
from agentfolder.plan.checks.condensing import condensed
from agentfolder.plan.checks.folder import AssembledFolder, CheckedFolder, FolderSize, check_files

_SMALL = FolderSize(total_bytes=64 * 1024, files=100)
# A pass holds a folder about three times over, and its snapshot and pods list every file.
_LARGE = FolderSize(total_bytes=1_000_000, files=500)
_ALLOWANCES = {CheckCost.SMALL: 2_000, CheckCost.MEDIUM: 50_000, CheckCost.HIGH: None}
_MOST_UNGROUPED = 5_000
# Every pass goes through all of a folder's requirements.
_SLOW_TO_PLAN_BYTES = 4 * 1024 * 1024
# Stands for the Agent's name in a shared result. No file can guess it.
_ANY_NAME = secrets.token_hex(8)

Result = TypeVar("Result")


class FolderChecker:
    """Checks each set of files once. Any method may raise `LimitReachedError`."""

    def __init__(self, enqueue: Callable[[Key], None]) -> None:
        self._results = CheckResults()
        # A holder of one of these needs none of those before it, so no two Agents keep each
        # other waiting. The first is held for a pass's checks, and the others until it ends.
        self._medium = Limiter(2, enqueue, spare=1)
        self._large = Limiter(2, enqueue, spare=1)
        self._costly = Limiter(1, enqueue)
        self._on_loop = asyncio.Lock()
        # More threads would only share the interpreter's lock, and add up their memory.
        self._threads = {
            cost: ThreadPoolExecutor(max_workers=1, thread_name_prefix="check")
            for cost in (CheckCost.MEDIUM, CheckCost.HIGH)
        }

    def end_checks(self, agent: Key) -> None:
        self._medium.leave(agent)

    def end_pass(self, agent: Key) -> None:
        for limiter in (self._medium, self._large, self._costly):
            limiter.leave(agent)

    def forget(self, agent: Key) -> None:
        for limiter in (self._medium, self._large, self._costly):
            limiter.forget(agent)

    def admit(self, agent: Key, size: FolderSize) -> None:
        """Take the slot that a pass needs to hold so much of a folder."""
        if size.exceeds(_LARGE) and not self._costly.holds(agent):
            self._large.enter(agent)

    async def compute(self, agent: Key, work: Callable[[], Result]) -> Result:
        """Do work that grows with the folder: in a thread, if the folder is large or costly."""
        if not self._holds_pass_slot(agent):
            return work()
        with grouping_after(_MOST_UNGROUPED):
            return await asyncio.to_thread(work)

    def known_result(self, agent: Key, check: SharedCheck) -> CheckedFolder | None:
        """The result under the Agent's name, if it is at hand."""
        if (result := check.result) is None:
            return None
        self._results.note_use(check)
        if check.result_bytes > _SLOW_TO_PLAN_BYTES:
            self._costly.enter(agent)
        if result.report and result.report.name == _ANY_NAME:
            return replace(result, report=result.report._replace(name=agent.name))
        return result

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
            await self._attempt(agent, checks[-1], files, agent.name if own else _ANY_NAME)

    async def _attempt(
        self, agent: Key, check: SharedCheck, files: AssembledFolder, name: str
    ) -> None:
        if files.size.exceeds(_SMALL):
            check.cost = max(check.cost, CheckCost.MEDIUM)
        if (cost := check.cost) is CheckCost.SMALL:
            async with self._on_loop:
                _run(check, cost, files, name)
                if check.cost > cost:  # Let the Lease be renewed between a crowd of such attempts.
                    await asyncio.sleep(0)
            return
        if cost is CheckCost.HIGH:
            self._costly.enter(agent)
            self._results.evict()
        elif not self._holds_pass_slot(agent):
            self._medium.enter(agent)
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._threads[cost], _run, check, cost, files, name)

    def _holds_pass_slot(self, agent: Key) -> bool:
        return self._large.holds(agent) or self._costly.holds(agent)


def _run(check: SharedCheck, cost: CheckCost, files: AssembledFolder, name: str) -> None:
    """Give the check its result, or else what has been learnt about it."""
    if check.result or check.depends_on_name or check.cost > cost:
        return  # Another Agent was ahead of this one in the thread.
    try:
        with allowance(_ALLOWANCES[cost]), grouping_after(_MOST_UNGROUPED):
            result = check_files(files, name)
    except AllowanceSpentError:
        check.cost = CheckCost(cost + 1)
        return
    if name == _ANY_NAME and result.report and result.report.depends_on_name:
        check.depends_on_name = True
        return
    result = condensed(result)
    check.result_bytes = size_of(result)
    check.result = result
