"""Seeded random edits to a few Agents and their objects, for the soak test."""

from base64 import b64encode

from tests.support.cluster.control_plane import KINDS
from tests.support.cluster.live_cluster import CRASH, mounted_by
from tests.support.inputs import manifests
from tests.support.inputs.manifests import MODEL, caller, configmap, instructions, key_ref, secret

NAMES = ("ada", "bob", "cy")
_OWN_TOKENS = {"tokensSecretRef": key_ref("shared", "tokens")}
_CALLERS = [{"callers": [caller(name, "shared") for name in names]} for names in ("a", "b", "ab")]
_SPEC_CHOICES = {
    "env": [None, *([{"name": "LEVEL", "value": level}] for level in ("debug", "info"))],
    "suspend": [None, None, True],
    "allowFrom": [None, [{"podSelector": {"matchLabels": {"app": "caller"}}}]],
    "expose": [None, {"host": "agent.example.com", "ingress": {"className": "web"}}],
}
# Each Agent has a further field of its own, so that the checks stay strict for the others.
_OWN_CHOICES = {
    "ada": {"replicas": [1, 2, 3], "a2a": [None, *_CALLERS]},
    "bob": {"storage": [None, {"size": "1Gi"}]},
    "cy": {"a2a": [None, *_CALLERS, _OWN_TOKENS, *(_OWN_TOKENS | each for each in _CALLERS)]},
}


class RandomEdits:
    """A source of random edits.

    The choices follow from the seed alone; what they meet in the cluster depends on timing.
    """

    def __init__(self, ns, random):
        self._ns, self._random = ns, random
        self._count = 0
        self._specs = {name: {} for name in NAMES}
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
            self._edit_folder: 6,
            self._revert_folder: 3,
            self._break_folder: 3,
            self._make_pods_crash: 1,
            self._move_folder: 1,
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

    def _edit_folder(self, name, prompt="Answer."):
        self._valid[name].append(instructions(f"{prompt} Edit {self._count}.", name))
        self._write_folder(name, self._valid[name][-1])

    def _revert_folder(self, name):
        self._write_folder(name, self._random.choice(self._valid[name][-3:]))

    def _break_folder(self, name):
        self._write_folder(name, instructions(f"Edit {self._count}.", name, "tools: [ask_usr]\n"))

    def _make_pods_crash(self, name):
        self._edit_folder(name, CRASH)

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
        answer = self._ns.control_plane.http.patch(
            KINDS["Secret"].path(self._ns.name, f"{name}-token"),
            headers={"Content-Type": "application/merge-patch+json"},
            json={"data": {"token": token}},
        )
        assert answer.status_code in (200, 404), answer.text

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
        self._ns.apply(configmap(f"{name}.files", {"instructions.md": text}))
        if name in self._inline:
            self._apply_agent(name)

    def _apply_agent(self, name):
        folder = manifests.from_configmaps(f"{name}.files")
        if name in self._inline:
            folder = {"files": {"instructions.md": self._texts[name]}}
        model = MODEL | {"apiKeySecretRef": key_ref("shared", "apiKey")}
        self._ns.apply(manifests.agent(name, folder=folder, model=model, **self._specs[name]))

    def _delete(self, kind, name):
        if body := self._ns.get(kind, name):
            uid, path = body["metadata"]["uid"], KINDS[kind].path(self._ns.name, name)
            options = {"preconditions": {"uid": uid}}
            if self._ns.control_plane.http.request("DELETE", path, json=options).is_success:
                self.deleted.add(uid)
