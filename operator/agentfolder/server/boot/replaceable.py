"""A resource that can be replaced while it is in use, such as the executor with its MCP servers."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class _Version(Generic[T]):
    """One version of the resource, which is open for as long as it has users.

    It has a task of its own, since a context that holds task groups must end where it began.
    """

    value: T

    def __init__(self, context: AbstractAsyncContextManager[T]) -> None:
        self.is_open = False
        self._users = 0
        self._settled = asyncio.Event()
        self._unused = asyncio.Event()
        self.task = asyncio.create_task(self._keep_open(context))
        self.task.add_done_callback(lambda _: self._settled.set())

    async def _keep_open(self, context: AbstractAsyncContextManager[T]) -> None:
        async with context as self.value:
            self.is_open = True
            self._settled.set()
            await self._unused.wait()

    async def opened(self) -> None:
        await self._settled.wait()
        if not self.is_open:
            await self.task

    def hold(self) -> None:
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            self.close()

    def close(self) -> None:
        self._unused.set()
        if not self.is_open and not self.task.cancelling():
            self.task.cancel()


class Replaceable(Generic[T]):
    """Gives each user the current version. An old one closes when its last user has left."""

    def __init__(self) -> None:
        self._versions: set[_Version[T]] = set()
        self._current: _Version[T] | None = None
        self._faults: asyncio.Queue[BaseException] = asyncio.Queue()

    @asynccontextmanager
    async def replacing(self, context: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
        """Open a version, which becomes the current one if the block ends without an error."""
        version = _Version(context)
        self._versions.add(version)
        version.task.add_done_callback(lambda _: self._forget(version))
        version.hold()
        unwanted: _Version[T] | None = version
        try:
            await version.opened()
            yield version.value
            unwanted, self._current = self._current, version
        finally:
            if unwanted:
                unwanted.release()

    async def replace(self, context: AbstractAsyncContextManager[T]) -> None:
        async with self.replacing(context):
            pass

    @contextmanager
    def use(self) -> Iterator[T]:
        version = self._current
        assert version, "no version has been opened"
        version.hold()
        try:
            yield version.value
        finally:
            version.release()

    async def raise_faults(self) -> None:
        """Wait for an open version to fail, and raise its error."""
        raise await self._faults.get()

    async def aclose(self) -> None:
        """Close every version, whoever still uses it."""
        for version in self._versions:
            version.close()
        await asyncio.gather(*(each.task for each in self._versions), return_exceptions=True)

    def _forget(self, version: _Version[T]) -> None:
        self._versions.remove(version)
        fault = None if version.task.cancelled() else version.task.exception()
        if fault and version.is_open:
            self._faults.put_nowait(fault)
