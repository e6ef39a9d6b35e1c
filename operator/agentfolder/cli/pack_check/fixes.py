"""The commands that bring a committed file up to date, without losing what else it holds."""

import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agentfolder.cli.manifests.packing import shared_stem
from agentfolder.cli.manifests.values import read_spec
from agentfolder.cli.manifests.yaml_input import YamlDocument, read_documents
from agentfolder.cli.pack_check.committed import Committed, CommittedConfigMap
from agentfolder.cli.pack_check.matching import FolderSource, name_of, own_configmap, shared_sources
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.plan.agent import value_at
from agentfolder.typedefs import Json

_FLAGS = {
    "model.name": "--model",
    "model.baseURL": "--base-url",
    "model.api": "--api",
    "model.apiKeySecretRef": "--api-key-secret",
    "model.check": "--check-model",
    "tests": "--test",
}
_WRITTEN_ANYWAY = ("folder.configMaps", "folder.digest", "folder.format", "folder.entry")


class Repacking(NamedTuple):
    """How a committed folder was packed, as far as the flags and its file tell."""

    directory: Path
    shared: Sequence[SharedDirectory]
    flags: Sequence[str]
    """Those that choose the name and the files."""
    values: str | None
    agent: YamlDocument | None
    sources: Sequence[FolderSource]
    committed: Committed

    def fixes(self, stale: Collection[SharedDirectory], needed: int) -> Iterator[str]:
        """`stale` has the directories that differ, among which may be the folder's own.

        `needed` is the number of ConfigMaps that all the files take now.
        """
        own = own_configmap(self.sources)
        holders = {each: self._holder_of(each, own) for each in self.shared}
        apart = {s: held for s, held in holders.items() if held and own and held.file != own.file}
        for shared in (each for each in apart if each in stale):
            names = {each.name for each in self.sources if each.path == shared.path}
            yield from shared_fix(shared.directory, apart[shared], names)
        omits = bool(apart) or any(each.configmap is None for each in self.sources)
        if own and own.sources is not None:
            unlisted = [each for each in self.shared if self._is_unlisted(each, own)]
            for shared in unlisted:
                yield from self._listing_fix(shared, next(iter(apart.values()), own).file)
            if any(each not in (*apart, *unlisted) for each in stale):
                words = self._words(own.file.parent, omits=omits)
                yield from _generator_fix(own.file, words)
            if self.agent and not unlisted and needed != len(self.sources):
                yield (
                    f"The Agent lists {len(self.sources)} of these ConfigMaps, and the files now "
                    f"take {needed}; correct its spec.folder.configMaps too."
                )
        else:
            yield from self._output_fix(own, self._words(Path(), omits=omits))

    def _is_unlisted(self, shared: SharedDirectory, own: CommittedConfigMap) -> bool:
        """Whether the Agent lacks it. kustomize users write that list by hand."""
        is_listed = any(s.path == shared.path and s.configmap is not own for s in self.sources)
        return bool(self.agent) and not (is_listed or own.lists_files_of(shared.directory))

    def _listing_fix(self, shared: SharedDirectory, kustomization: Path) -> Iterator[str]:
        names = [each.name for each in shared_sources(self.committed, shared)]
        listed = ", ".join(names or [shared_stem(shared.directory)])
        place = f" with the path {shared.path}" if shared.path else ""
        yield f"List {listed}{place} in the Agent's spec.folder.configMaps."
        if not names:
            yield f"Add the output of this to configMapGenerator in {kustomization}:"
            words = [_from(kustomization.parent, shared.directory), "--shared"]
            yield _generator_command(kustomization, words)

    def _holder_of(
        self, shared: SharedDirectory, own: CommittedConfigMap | None
    ) -> CommittedConfigMap | None:
        at_path = (each.configmap for each in self.sources if each.path == shared.path)
        return next((each for each in at_path if each and each is not own), None)

    def _words(self, start: Path, *, omits: bool) -> list[str]:
        words = [_from(start, self.directory), *self.flags]
        for each in self.shared:
            words += ["--with", f"{_from(start, each.directory)}:{each.path or '.'}"]
        return words + ["--omit-shared"] * (omits and bool(self.shared))

    def _output_fix(self, own: CommittedConfigMap | None, words: list[str]) -> Iterator[str]:
        file = own.file if own else self.committed.file
        if not (self.agent and Path(self.agent.file) == file):
            yield f"Replace the folder's ConfigMaps in {file} by those in the output of:"
            yield _command(words)
            return
        metadata = self.agent.value["metadata"]
        flags, others = _spec_flags(self.agent.value["spec"], self.values)
        words += [*_namespace_flag(metadata), *flags]
        others += [f"metadata.{key}" for key in metadata.keys() - {"name", "namespace"}]
        names = {name_of(self.agent), *(each.name for each in self.sources)}
        if others or not _holds_only(file, names):
            yield f"Replace the folder's ConfigMaps and spec.folder in {file} by the output of:"
            yield _command(words)
            if others:
                yield f"Keep {', '.join(sorted(others))}, which those flags do not write."
        else:
            yield from _overwrite(file, words)


def shared_fix(
    directory: Path, holder: CommittedConfigMap, names: Collection[str]
) -> Iterator[str]:
    """For a shared directory that is packed by itself, into the ConfigMaps with these names."""
    if holder.sources is not None:
        yield from _generator_fix(holder.file, [_from(holder.file.parent, directory), "--shared"])
        return
    words = [_from(Path(), directory), "--shared", *_namespace_flag(holder.body["metadata"])]
    if _holds_only(holder.file, names):
        yield from _overwrite(holder.file, words)
    else:
        yield f"Replace the directory's ConfigMaps in {holder.file} by the output of:"
        yield _command(words)


def _generator_fix(file: Path, words: list[str]) -> Iterator[str]:
    yield f"Replace the matching entries of configMapGenerator in {file} by the output of:"
    yield _generator_command(file, words)


def _generator_command(file: Path, words: list[str]) -> str:
    command = _command([*words, "--kustomize"])
    if os.path.samefile(file.parent, "."):
        return command
    return f"  (cd {shlex.quote(_from(Path(), file.parent))} && {command.lstrip()})"


def _overwrite(file: Path, words: list[str]) -> Iterator[str]:
    yield "To bring it up to date, run:"
    yield f"{_command(words)} > {shlex.quote(str(file))}"


def _command(words: list[str]) -> str:
    return f"  {shlex.join(['agentfolder', 'pack', *words])}"


def _from(start: Path, directory: Path) -> str:
    path = Path(os.path.relpath(directory, start) if start != Path() else directory).as_posix()
    return f"./{path}" if path.startswith("-") else path


def _namespace_flag(metadata: Json) -> list[str]:
    return ["-n", metadata["namespace"]] if metadata.get("namespace") else []


def _holds_only(file: Path, names: Collection[str]) -> bool:
    """Whether all its objects are Agents and ConfigMaps with these names, each only once."""
    values = [each.value for each in read_documents(str(file))]
    found = [(str(value_at(v, "kind")), str(value_at(v, "metadata.name"))) for v in values]
    is_ours = all(kind in ("Agent", "ConfigMap") and name in names for kind, name in found)
    return is_ours and len(set(found)) == len(found)


def _spec_flags(spec: Json, values: str | None) -> tuple[list[str], list[str]]:
    """The flags that write a spec again, and its fields that neither they nor `values` write."""
    given = read_spec(values) if values else {}
    flags, others = ["--values", values] if values else [], []
    for field, value in _fields(spec):
        if field in _WRITTEN_ANYWAY or value_at(given, field) is not None:
            continue
        match _FLAGS.get(field), value:
            case "--api-key-secret" as flag, {"name": name, "key": key}:
                flags += [flag, f"{name}:{key}"]
            case ("--check-model" | "--test") as flag, _ if value in (True, {}):
                flags.append(flag)
            case str(flag), str():
                flags += [flag, value]
            case _:
                others.append(f"spec.{field}")
    return flags, others


def _fields(spec: Json) -> Iterator[tuple[str, object]]:
    for name, value in spec.items():
        if name in ("model", "folder") and isinstance(value, dict):
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value
