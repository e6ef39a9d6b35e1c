"""The files that stay out of a ConfigMap unless they are required."""

import re

from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.formats.claude_code.selection.patterns import GitIgnore

_SETTINGS = r"\.(json|ya?ml|toml|ini|cfg|conf|properties)"
_SECRET = r"secrets?|credentials?|creds|passwords?|token|(api|private)[-_]?keys?|service.?account"
_KEY_NAME = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)[\w-]*|\.(npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|env|tfvars|tfstate(\..*)?)"
    rf"|(.*[-_.])?kubeconfig({_SETTINGS})?|client_secret.*\.json",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(
    rf"\.?({_SECRET})(\.txt)?"
    rf"|(.*[-_.])?({_SECRET})([-_.](key|local|dev|prod|production))?{_SETTINGS}",
    re.IGNORECASE,
)
_IN_KEY_DIRECTORY = re.compile(
    rf"(.*/)?(\.(ssh|aws|kube|gnupg)/.*|\.?(secrets|credentials)/[^/.]*({_SETTINGS})?)",
    re.IGNORECASE,
)


class PrivateFiles:
    """Those that are named like a key, and those that git ignores."""

    def __init__(self, root: DiskDirectory) -> None:
        self.git = GitIgnore(root)
        self.required: set[str] = set()
        """Exempt paths. If git ignores such a directory, that says nothing about its files."""
        self._root = root

    def __contains__(self, path: str) -> bool:
        if path in self.required:
            return False
        if is_key_like(path) and not self._root.directory(path):
            return True
        return self.git.ignores(path) and not any(
            each in self.required and self.git.ignores(each) for each in with_parents(path)
        )


def is_key_like(path: str) -> bool:
    *parents, name = path.split("/")
    if _KEY_NAME.fullmatch(name) or _IN_KEY_DIRECTORY.fullmatch(path):
        return True
    # A skill's `references/default-credentials.json` is about secrets, and holds none.
    return "references" not in parents and bool(_SECRET_NAME.fullmatch(name))
