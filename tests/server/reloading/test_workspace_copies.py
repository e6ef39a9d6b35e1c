"""A reload brings the workspace's copies up to date, while commands may be reading them."""

import os
from pathlib import Path

from tests.support.server.projects import project


async def test_a_copy_is_never_missing_and_changes_only_with_its_file(
    reloading, tmp_path, monkeypatch
):
    workspace, deleted, unlink = tmp_path / "workspace", [], Path.unlink
    files = project(dict.fromkeys(("same.md", "edited.md", "gone.md", "run.sh"), "old"))
    async with reloading(files, AGENT_ALLOW_SHELL=1) as local:
        monkeypatch.setattr(Path, "unlink", lambda p, **k: deleted.append(p) or unlink(p, **k))
        os.utime(workspace / "same.md", (1, 1))
        os.remove(local.folder / "gone.md")
        (local.folder / "run.sh").chmod(0o755)
        await local.edit({"edited.md": "new"})
        assert os.access(workspace / "run.sh", os.X_OK)

        (local.folder / "run.sh").chmod(0o644)
        await local.edit({"edited.md": "newer"})
        assert not os.access(workspace / "run.sh", os.X_OK)

    assert [path.name for path in deleted if path.suffix in (".md", ".sh")] == ["gone.md"]
    assert (workspace / "edited.md").read_text() == "newer"
    assert (workspace / "same.md").stat().st_mtime == 1
