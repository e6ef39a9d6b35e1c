"""Leader election through a Kubernetes Lease, so that only one replica writes."""

import asyncio
import logging
import socket
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime

from agentfolder.controller.kube.client import (
    UNREACHABLE,
    ApiError,
    Client,
    ConflictError,
    describe,
)
from agentfolder.controller.kube.resources import Key, Kind
from agentfolder.typedefs import Json

logger = logging.getLogger(__name__)

LEASE = Kind("Lease", "coordination.k8s.io/v1", "leases")


class LeaseLostError(Exception):
    """This replica may no longer be the leader, so it must not write."""


class Lease:
    """A Lease that this replica acquires and renews in order to lead.

    Expiry is judged by how long this process has seen no renewal, never by another's clock.
    """

    def __init__(self, client: Client, namespace: str, name: str, seconds: int) -> None:
        self._client, self._key, self._seconds = client, Key(LEASE, namespace, name), seconds
        self._interval = seconds / 7.5
        self._identity = f"{socket.gethostname()}_{uuid.uuid4()}"
        self._seen: Json | None = None
        self._seen_since = 0.0
        self._write_until = 0.0

    def check(self) -> None:
        """Raise unless the Lease is held. A process that was frozen has not noticed its loss."""
        if time.monotonic() >= self._write_until:
            raise LeaseLostError(f"the Lease {self._key} was not renewed in time")

    async def acquire(self) -> bool:
        """Wait until the Lease is held. Returns whether it had to wait."""
        waited = False
        while not await self._try_to_hold():
            waited = True
            await asyncio.sleep(self._interval / 2)
        return waited

    async def renew_until_lost(self) -> None:
        """Renew at intervals. Raises LeaseLostError once that has failed for too long."""
        while True:
            await asyncio.sleep(self._interval)
            self.check()
            await self._try_to_hold()

    async def release(self) -> None:
        """Let a standby take over at once, not after the Lease has run out."""
        self._write_until = 0.0
        with suppress(ApiError, *UNREACHABLE):
            async with asyncio.timeout(2 * self._interval):
                lease = await self._client.get(self._key)
                if lease and _holder(lease) == self._identity:
                    lease["spec"]["holderIdentity"] = ""
                    await self._client.replace(self._key, lease)

    async def _try_to_hold(self) -> bool:
        started = time.monotonic()
        try:
            async with asyncio.timeout(2 * self._interval):
                held = await self._take_or_renew()
        except ConflictError:
            return False
        except (ApiError, *UNREACHABLE) as failure:
            logger.warning("cannot reach the Lease %s: %s", self._key, describe(failure))
            return False
        # Stop writing well before any standby may start.
        self._write_until = started + self._seconds * 2 / 3 if held else 0.0
        return held

    async def _take_or_renew(self) -> bool:
        lease = await self._client.get(self._key)
        if lease is None:
            metadata = {"name": self._key.name, "namespace": self._key.namespace}
            blank = {"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": metadata}
            await self._client.create(LEASE, blank | {"spec": self._spec_after({})})
            return True
        if _holder(lease) not in ("", self._identity) and not self._has_expired(lease["spec"]):
            return False
        await self._client.replace(self._key, lease | {"spec": self._spec_after(lease["spec"])})
        return True

    def _has_expired(self, spec: Json) -> bool:
        if spec != self._seen:
            self._seen, self._seen_since = spec, time.monotonic()
        return bool(time.monotonic() - self._seen_since > spec.get("leaseDurationSeconds", 0))

    def _spec_after(self, spec: Json) -> Json:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            spec = {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        ours = {"holderIdentity": self._identity, "leaseDurationSeconds": self._seconds}
        return spec | ours | {"renewTime": now}


def _holder(lease: Json) -> str:
    return str(lease["spec"].get("holderIdentity") or "")
