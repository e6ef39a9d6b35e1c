"""Several Agents over the in-memory client, for tests of what they share."""

from tests.support.cluster.memory_cluster import DESK, MemoryCluster
from tests.support.inputs.manifests import agent, configmap, from_configmaps


class MemoryFleet(MemoryCluster):
    def put_files(self, name, files):
        data = {path.replace("/", "__"): text for path, text in files.items()}
        self.client.put(configmap(name, data))

    def add(self, name, source, folder=None, **spec):
        """An Agent whose folder is the ConfigMap `source`."""
        self.client.put(agent(name, folder=from_configmaps(source) | (folder or {}), **spec))

    async def remove(self, name):
        self.delete(DESK._replace(name=name))
        await self.reconcile(name)

    def status_of(self, name):
        return self.client.objects[DESK._replace(name=name)]["status"]

    @property
    def kept_results(self):
        """The results of checks that the operator holds."""
        checks = self.reconciler._folders.checker._results._checks
        return [check.result for check in checks.values() if check.result]
