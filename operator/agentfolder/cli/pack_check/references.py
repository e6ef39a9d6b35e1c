"""Which of the ConfigMaps that a committed Agent names can be compared with files on disk."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.packing import SHARED_PREFIX, PackedDirectory
from agentfolder.cli.manifests.yaml_input import YamlDocument
from agentfolder.cli.output.terminal import note, one_line
from agentfolder.cli.pack_check.committed import Committed
from agentfolder.cli.pack_check.matching import FolderSource, name_of, own_configmap, sources_of
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.plan.agent import value_at


def comparable(
    committed: Committed, agent: YamlDocument, directory: Path, shared: Sequence[SharedDirectory]
) -> list[FolderSource]:
    """The Agent's sources that the file depends on. Raises CommandError if one needs `--with`."""
    sources = sources_of(committed, agent)
    if not own_configmap(sources):
        problem = f'{committed.file} has the Agent "{name_of(agent)}" but not its own ConfigMap'
        raise CommandError(one_line(f"{problem}; name the file or kustomization that has both"))
    given = {each.path for each in shared}
    others = [each for each in sources if each.path not in given]
    # Without a digest, the file says nothing about a ConfigMap that is kept elsewhere.
    has_digest = value_at(agent.value, "spec.folder.digest")
    elsewhere = [each for each in others if not (each.configmap or has_digest)]
    for each in elsewhere:
        note(f'note: not checked: ConfigMap "{each.name}", which is not in {committed.file}')
    unknown = {s.path or "." for s in others if s not in elsewhere and _is_shared(s, directory)}
    if unknown:
        flags = " ".join(f"--with DIR:{path}" for path in sorted(unknown))
        problem = f"{committed.file} has shared files and does not say where they are on disk"
        fix = f"add {flags}, or pack again if the agent no longer uses them"
        raise CommandError(one_line(f"{problem}; {fix}"))
    return [each for each in sources if each not in elsewhere]


def _is_shared(source: FolderSource, directory: Path) -> bool:
    return source.name.startswith(SHARED_PREFIX) or not os.path.isdir(directory / source.path)


def require_present(
    committed: Committed, sources: Sequence[FolderSource], shared: Sequence[PackedDirectory]
) -> None:
    """Raises CommandError if the Agent names a shared directory as it is, and the file lacks it."""
    for part in shared:
        absent = [s.name for s in sources if s.path == part.source.path and not s.configmap]
        if absent and not part.is_other_version_among(absent):
            lines = [
                f'{committed.file} lacks the ConfigMap "{absent[0]}", which its Agent names.',
                "If that is kept in another file, add --omit-shared. Otherwise pack it with:",
                f"  agentfolder pack {shlex.quote(str(part.source.directory))} --shared",
            ]
            if any(each.configmap and each.configmap.sources for each in sources):
                lines[-1] += " --kustomize"
            raise CommandError("\n".join(map(one_line, lines)))
