"""Seeded random edits to a few Agents and their objects, for the soak test."""

from base64 import b64encode

from agentfolder.plan.names import RETEST, agent_of
from tests.support.cluster.control_plane import KINDS
from tests.support.cluster.fake_kubelet import CRASH, GRADER, HALF_RIGHT, OUTAGE, WEAK_MODEL, WRONG
from tests.support.cluster.pod_contents import mounted_by
from tests.support.inputs import manifests
from tests.support.inputs.manifests import MODEL, caller, configmap, instructions, key_ref, secret

NAMES = ("ada", "bob", "cy")
_CASE = {
    "evals/greeting/prompt.md": "Hello.\n",
    GRADER: "---\ntype: regex\npattern: Hello\n---\n",
}
_TESTS = ({}, {"threshold": 0.5})
_NO_SUCH_REVISION = 999
_OWN_TOKENS = {"tokensSecretRef": key_ref("shared", "tokens")}
_CALLERS = [{"callers": [caller(name, "shared") for name in names]} for names in ("a", "b", "ab")]
_SPEC_CHOICES = {
    "env": [None, *([{"name": "LEVEL", "value": level}] for level in ("debug", "info"))],
    "suspend": [None, None, True],
    "allowFrom": [None, [{"podSelector": {"matchLabels": {"app": "caller"}}}]],
    "allowTo": [None, [], [{"ports": [{"protocol": "TCP", "port": 443}]}]],
    "expose": [None, {"host": "agent.example.com", "ingress": {"className": "web"}}],
}
# Each Agent has a further field of its own, so that the checks stay strict for the others.
_OWN_CHOICES = {
    "ada": {"replicas": [1, 2, 3], "a2a": [None, *_CALLERS]},
    "bob": {
        "storage": [None, {"size": "1Gi"}],
        "runtime": [None, {"image": "registry.example.com/agentfolder:next"}],
    },
    "cy": {"a2a": [None, *_CALLERS, _OWN_TOKENS, *(_OWN_TOKENS | each for each in _CALLERS)]},
}


class RandomEdits:
    """A source of random edits.

    The choices follow from the seed alone; what they meet in the cluster depends on timing.
    """

    def __init__(self, ns, random):
        self._ns, self._random = ns, random
        self._count = 0
        self._specs = {"ada": {"tests": {}}, "bob": {"tests": {}}, "cy": {}}
        self._models = dict.fromkeys(NAMES, MODEL["name"])
        self._annotations = {name: {} for name in NAMES}
        self._specs["ada"]["database"] = {"urlSecretRef": key_ref("shared", "database")}
        self._texts = {name: instructions("First.", name) for name in NAMES}
        self._valid = {name: [text] for name, text in self._texts.items()}
        self._inline = set()
        self.tokens = set()
        """Those that a user wrote into a generated Secret, in base64."""
        self.deleted = set()
        """The uids of what a user deleted."""

    @property
    def valid_texts(self):
        return {text for texts in self._valid.values() for text in texts}

    def begin(self):
        self.rotate_key()
        for name in NAMES:
            self._write_folder(name, self._texts[name])
            self._apply_agent(name)

    def step(self):
        weights = {
            self._edit_folder: 5,
            self._revert_folder: 6,
            self._break_folder: 3,
            self._make_pods_crash: 1,
            self._make_tests_fail: 4,
            self._move_folder: 1,
            self._edit_tests: 3,
            self._edit_model: 3,
            self._pin_or_release: 4,
            self._retest: 1,
            self._delete_jobs: 1,
            self._wipe_status: 2,
            self._edit_spec: 6,
            self.rotate_key: 2,
            self._rotate_token: 1,
            self._delete_input: 1,
            self._delete_output: 3,
            self._delete_agent: 1,
        }
        (edit,) = self._random.choices(list(weights), list(weights.values()))
        name = self._random.choice(NAMES)
        self._count += 1
        print(f"edit {self._count}: {edit.__name__.strip('_')} {name}")
        edit(name)

    def rotate_key(self, _=None):
        values = {"tokens": "a-token", "database": "postgresql://db/runs"}
        values |= {name: f"{name}-{self._count}" for name in "ab"}
        self._ns.apply(secret("shared", apiKey=f"key-{self._count}", **values))

    def fail_at_the_gate(self):
        self._specs["ada"] |= {"pinRevision": None, "suspend": None}
        self._edit_folder("ada", WRONG)
        self._apply_agent("ada")

    def leave_only_the_backups(self):
        for name in NAMES:
            self._delete_jobs(name)
            self._wipe_status(name)

    def _edit_folder(self, name, prompt="Answer."):
        self._valid[name].append(instructions(f"{prompt} Edit {self._count}.", name))
        self._write_folder(name, self._valid[name][-1])

    def _revert_folder(self, name):
        self._write_folder(name, self._random.choice(self._valid[name][-3:]))

    def _break_folder(self, name):
        self._write_folder(name, instructions(f"Edit {self._count}.", name, "tools: [ask_usr]\n"))

    def _make_pods_crash(self, name):
        self._edit_folder(name, CRASH)

    def _make_tests_fail(self, name):
        self._edit_folder(name, self._random.choice((WRONG, WRONG, HALF_RIGHT, OUTAGE)))

    def _edit_tests(self, name):
        """One Agent is always gated, so that no doubt about its spec excuses a write."""
        self._specs[name]["tests"] = self._random.choice(_TESTS + (None,) * (name != "ada"))
        self._apply_agent(name)

    def _edit_model(self, name):
        self._models[name] = self._random.choice((MODEL["name"], "large", WEAK_MODEL))
        self._apply_agent(name)

    def _pin_or_release(self, name):
        history = (self._ns.get("Agent", name) or {}).get("status", {}).get("history", ())
        numbers = [_NO_SUCH_REVISION, *(entry["revision"] for entry in history[:5])]
        # Two draws whatever the history holds, so that the later edits still follow from the seed.
        number, spec = numbers[int(self._random.random() * len(numbers))], self._specs[name]
        # Mostly released, since a pin keeps every other edit from the gate.
        is_released = self._random.random() < 0.4 or spec.get("pinRevision")
        spec["pinRevision"] = None if is_released else number
        self._apply_agent(name)

    def _retest(self, name):
        self._annotations[name] = {RETEST: str(self._count)}
        self._apply_agent(name)

    def _delete_jobs(self, name):
        for job in self._ns.list("Job"):
            if agent_of(job["metadata"]) == name:
                self._delete("Job", job["metadata"]["name"])

    def _wipe_status(self, name):
        self._patch("Agent", f"{name}/status", {"status": None})

    def _move_folder(self, name):
        self._inline ^= {name}
        self._apply_agent(name)

    def _edit_spec(self, name):
        field, values = self._random.choice([*(_SPEC_CHOICES | _OWN_CHOICES[name]).items()])
        self._specs[name][field] = self._random.choice(values)
        self._apply_agent(name)

    def _rotate_token(self, name):
        token = b64encode(f"token-{self._count}".encode()).decode()
        self.tokens.add(token)
        self._patch("Secret", f"{name}-token", {"data": {"token": token}})

    def _delete_input(self, name):
        self._delete(*self._random.choice([("ConfigMap", f"{name}.files"), ("Secret", "shared")]))

    def _delete_output(self, name):
        kind = self._random.choice(["Deployment", "Service", "Secret", "ConfigMap"])
        if kind != "ConfigMap":
            self._delete(kind, f"{name}-token" if kind == "Secret" else name)
        elif deployment := self._ns.get("Deployment", name):
            self._delete(kind, mounted_by(deployment)[0])

    def _delete_agent(self, name):
        """It comes back at once, or with the next edit of its spec."""
        self._delete("Agent", name)
        if self._random.random() < 0.5:
            self._apply_agent(name)

    def _write_folder(self, name, text):
        self._texts[name] = text
        data = {path.replace("/", "__"): each for path, each in self._files(name).items()}
        self._ns.apply(configmap(f"{name}.files", data))
        if name in self._inline:
            self._apply_agent(name)

    def _apply_agent(self, name):
        folder = manifests.from_configmaps(f"{name}.files")
        if name in self._inline:
            folder = {"files": self._files(name)}
        model = MODEL | {"name": self._models[name], "apiKeySecretRef": key_ref("shared", "apiKey")}
        agent = manifests.agent(name, folder=folder, model=model, **self._specs[name])
        agent["metadata"]["annotations"] = self._annotations[name]
        self._ns.apply(agent)

    def _files(self, name):
        return {"instructions.md": self._texts[name], **_CASE}

    def _patch(self, kind, name, patch):
        answer = self._ns.control_plane.http.patch(
            KINDS[kind].path(self._ns.name, name),
            headers={"Content-Type": "application/merge-patch+json"},
            json=patch,
        )
        assert answer.status_code in (200, 404), answer.text

    def _delete(self, kind, name):
        if body := self._ns.get(kind, name):
            uid, path = body["metadata"]["uid"], KINDS[kind].path(self._ns.name, name)
            options = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
            if self._ns.control_plane.http.request("DELETE", path, json=options).is_success:
                self.deleted.add(uid)
