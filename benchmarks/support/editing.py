"""Edit a small Agent's ConfigMap, and time how long its Deployment takes to follow."""

import itertools
import time

from agentfolder.controller.kinds import AGENT, DEPLOYMENT
from agentfolder.plan.names import SNAPSHOT, annotation
from benchmarks.support import requests
from benchmarks.support.bare_client import BareClient
from benchmarks.support.figures import WorkNotDoneError
from benchmarks.support.folders import small_folder

_revisions = itertools.count(1)


async def time_edit(client: BareClient, namespace: str, name: str, *, bare: bool = False) -> float:
    """In seconds. `bare` also sends the snapshot and the Deployment, in the operator's place."""
    (configmap,) = requests.configmaps_for(name, small_folder(name, next(_revisions)))
    plan = requests.plan_for(await client.get(AGENT.path(namespace, name)), [configmap])
    writes = [requests.edit(namespace, configmap)]
    if bare:
        writes += map(requests.applies(plan).__getitem__, ("ConfigMap", "Deployment"))
    path = DEPLOYMENT.path(namespace)
    async with client.watch(path, fieldSelector=f"metadata.name={name}") as deployments:
        started = time.perf_counter()
        for write in writes:
            await client.send(write)
        async for deployment in deployments:
            mounted = annotation(deployment["spec"]["template"], SNAPSHOT)
            if plan.snapshot and mounted == plan.snapshot.id:
                return time.perf_counter() - started
    raise WorkNotDoneError(f"the Deployment {name} never got the edited folder")
