"""A folder as data, wherever it was read from."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple


class Folder(NamedTuple):
    files: Mapping[str, bytes]
    """By relative path, with `/` between segments."""
    executable: frozenset[str] = frozenset()

    def digest(self) -> str:
        """Covers every path, byte and executable bit. Agents store it: it must never change."""
        digest = hashlib.sha256(b"agentfolder/1\n")
        for path in sorted(self.files):
            mode = b"x" if path in self.executable else b"-"
            for piece in (path.encode(errors="surrogatepass"), mode, self.files[path]):
                digest.update(len(piece).to_bytes(8, "big"))
                digest.update(piece)
        return f"sha256:{digest.hexdigest()}"
