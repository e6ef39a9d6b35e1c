"""One Agent and its reconciler over the in-memory client."""

import json

from agentfolder.api.profile import read_profiles
from agentfolder.controller import kinds
from agentfolder.controller.caching import new_cache
from agentfolder.controller.kube.resources import Key, of_kind
from agentfolder.controller.reconcile.reconciler import Reconciler
from agentfolder.plan.agent import DEFAULT_IMAGE, OperatorSettings
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.names import CALLERS_KEY, SNAPSHOT
from tests.support.cluster.memory_client import MemoryClient
from tests.support.inputs.manifests import agent, configmap, from_configmaps, instructions

DESK = Key(kinds.AGENT, "team", "desk")
DEPLOYMENT = DESK._replace(kind=kinds.DEPLOYMENT)


def secret_key(name):
    return Key(kinds.SECRET, DESK.namespace, name)


class MemoryCluster:
    """A reconciler over one Agent, whose folder is in the ConfigMap "files"."""

    def __init__(self, **default_profile):
        self.client = MemoryClient()
        self.upgrade(**default_profile)
        self.edit_folder(instructions())
        self.edit_spec()

    def upgrade(self, image=DEFAULT_IMAGE, tools_image=None, **default_profile):
        """Restart the operator with other settings."""
        profiles, invalid = read_profiles({"default": default_profile})
        self._settings = OperatorSettings(
            profiles,
            image,
            tools_image=tools_image,
            max_concurrent_rollouts=1,
            invalid_profiles=invalid,
        )
        self.restart()

    def restart(self):
        self.cache = new_cache()
        self.enqueued = []
        self.reconciler = Reconciler(
            self.client, self.cache, self._settings, kinds.ALWAYS_WATCHED, self.enqueued.append
        )
        self._fill_cache()
        for key in self.cache.keys(kinds.AGENT):
            self.reconciler.prepare(key)

    def _fill_cache(self):
        for key, body in self.client.objects.items():
            if key.kind is not kinds.EVENT:
                self.cache.put(key.kind, body)

    def edit_folder(self, text, **more):
        self.client.put(configmap("files", {"instructions.md": text, **more}))

    def edit_spec(self, **spec):
        manifest = agent(folder=from_configmaps("files"), **spec)
        stored = self.client.objects.get(DESK, {})
        self.client.put(manifest | stored | {"spec": manifest["spec"]})

    def finish_rollout(self, name="desk"):
        deployment = self.client.objects[DEPLOYMENT._replace(name=name)]
        counts = ("replicas", "updatedReplicas", "availableReplicas")
        status = dict.fromkeys(counts, deployment["spec"]["replicas"])
        status["observedGeneration"] = deployment["metadata"]["generation"]
        self.client.put(deployment | {"status": status})

    def lose_status(self):
        del self.client.objects[DESK]["status"]
        self.restart()

    def delete(self, key):
        self.cache.remove(key, int(self.client.objects.pop(key)["metadata"]["resourceVersion"]))

    async def serve(self, **spec):
        """Roll a spec out."""
        self.edit_spec(**spec)
        await self.reconcile()
        await self.settle()
        return self

    async def settle(self):
        # Recording the last good snapshot is a write to the Deployment, so a second pass follows.
        self.finish_rollout()
        await self.reconcile()
        await self.reconcile()

    def secret(self, name="desk-token"):
        return values_of(self.client.objects[secret_key(name)])

    def callers_file(self, name="desk-token"):
        return json.loads(self.secret(name)[CALLERS_KEY])

    def callers(self, name="desk-token"):
        return {entry["name"]: entry for entry in self.callers_file(name)["callers"]}

    def warnings(self, code):
        findings = self.status.get("findings", ())
        return [
            each["message"]
            for each in findings
            if (each["code"], each["severity"]) == (code, "warning")
        ]

    async def reconcile(self, name="desk", *, watches_lag=False, reread=False):
        """One pass. Returns its writes."""
        if not watches_lag:
            self._fill_cache()
        self.client.writes.clear()
        self.client.reads.clear()
        self.must_poll, self.again_at, _ = await self.reconciler.reconcile(
            DESK._replace(name=name), reread=reread
        )
        return self.client.writes

    @property
    def status(self):
        return self.client.objects[DESK]["status"]

    @property
    def outcomes(self):
        return {each["revision"]: each["outcome"] for each in self.status.get("history", ())}

    @property
    def errors(self):
        return [each for each in self.status.get("findings", ()) if each["severity"] == "error"]

    def objects(self, kind):
        return of_kind(self.client.objects, kind)

    @property
    def template(self):
        return self.deployment["spec"]["template"]

    @property
    def prompt(self):
        """The last line of the instructions that the Deployment's pods would get."""
        key = Key(kinds.CONFIG_MAP, DESK.namespace, f"desk-{self.mounted_snapshot}-1")
        return self.client.objects[key]["data"]["instructions.md"].splitlines()[-1]

    @property
    def ready(self):
        conditions = self.status["conditions"]
        return next(each for each in conditions if each["type"] == "Ready")

    @property
    def deployment(self):
        return self.client.objects[DEPLOYMENT]

    @property
    def mounted_snapshot(self):
        return self.template["metadata"]["annotations"][SNAPSHOT]

    @property
    def snapshots(self):
        configmaps = of_kind(self.client.objects, kinds.CONFIG_MAP)
        return {each["metadata"].get("annotations", {}).get(SNAPSHOT) for each in configmaps} - {
            None
        }
