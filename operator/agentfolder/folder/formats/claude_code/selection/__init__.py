"""Chooses the agent's files in a directory on disk, which may be a whole repository."""

from collections.abc import Iterable

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.disk.tree import DiskDirectory, Selection
from agentfolder.folder.files import Directory
from agentfolder.folder.formats import agent_files
from agentfolder.folder.formats.agent_files import (
    CLAUDE_CODE_PROMPTS,
    MARKETPLACE,
    PERSONAL_FILES,
    PLUGIN_MANIFEST,
)
from agentfolder.folder.formats.claude_code import marketplace
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.claude_code.selection import agent_parts, manifests
from agentfolder.folder.formats.claude_code.selection.cases import take_cases
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.include_file import (
    INCLUDE_FILE,
    apply_include_file,
)
from agentfolder.folder.formats.claude_code.selection.needed_files import NeededFiles
from agentfolder.folder.formats.claude_code.selection.repository import (
    is_code_repository,
    is_suite,
    parts_in,
    stray_parts,
    survey,
)
from agentfolder.folder.formats.loader import LoadRequest
from agentfolder.folder.limits import MAX_FILE_BYTES

_ADVICE = f"list a path in {INCLUDE_FILE} to take it, or !path to leave it out"
_MANIFESTS = ".claude-plugin"


def select(root: DiskDirectory, entry: str | None) -> Selection:
    return _Selector(root).select(entry)


def select_all(root: DiskDirectory) -> Selection:
    """All that is not generated, private or too large, unless the include file says otherwise."""
    return _Selector(root).select_all()


class _Selector:
    def __init__(self, root: DiskDirectory) -> None:
        self._root, self._chosen, self._context = root, ChosenPaths(root), LoadContext()

    def select(self, entry: str | None) -> Selection:
        apply_include_file(self._context.at(INCLUDE_FILE), self._chosen)
        self._take_agent(entry)
        return self._selection()

    def select_all(self) -> Selection:
        apply_include_file(self._context.at(INCLUDE_FILE), self._chosen)
        self._chosen.take("")
        return self._selection()

    def _selection(self) -> Selection:
        chosen = self._chosen
        for path in sorted(chosen.too_large):
            reason = f"it is over the size limit of {MAX_FILE_BYTES:,} bytes"
            self._warn(path, f"left out, as {reason}; split it, or list !{path} in {INCLUDE_FILE}")
        findings = tuple(self._context.log.findings)
        return Selection(chosen.includes, _ADVICE, findings, chosen.withholds)

    def _take_agent(self, entry: str | None) -> None:
        top = self._without_refused_manifests()
        if top.content(MARKETPLACE) is not None:
            self._chosen.require(MARKETPLACE)
        # The loader reports the marketplace's mistakes, so these findings are dropped.
        request = LoadRequest(top, LoadContext(), entry, "")
        listings = marketplace.read_listings(Scope(request.context, top)) or {}
        has_manifest = top.content(PLUGIN_MANIFEST) is not None or agent_files.is_agent_plugin(top)
        has_local_plugins = any(listing.path is not None for listing in listings.values())
        if entry in listings or (has_local_plugins and not has_manifest):
            listing = marketplace.choose(request, listings)
            if listing and listing.path is not None:
                self._take_plugin(listing.path, manifests.listing_of(self._root, listing.name))
            if not entry:
                self._warn_of_unread_project()
        elif agent_files.is_plugin(top):
            names = [listing.name for listing in listings.values() if listing.path == ""]
            self._take_plugin("", manifests.listing_of(self._root, names[0]) if names else {})
            reason = "a plugin's parts are not read from .claude; move them"
            self._warn_if_left_out(parts_in(top.below(".claude")), reason)
        else:
            self._take_project()

    def _without_refused_manifests(self) -> Directory:
        """The top as the loader will see it when it tells a project from a plugin."""
        kept = [path for path in (MARKETPLACE, PLUGIN_MANIFEST) if self._has_file(path)]
        own = Directory.of({path: self._root.content(path) or b"" for path in kept})
        top = Directory()
        top.files = self._root.files  # type: ignore[assignment]
        top.directories = {**self._root.directories, _MANIFESTS: own.below(_MANIFESTS)}
        return top

    def _take_plugin(self, top: str, listing: manifests.JsonObject) -> None:
        """Whole if it can be, since its programs may read any of its files."""
        chosen = self._chosen
        chosen.private.required.add(top)
        take_cases(chosen, top)
        needed = agent_parts.take_plugin_parts(chosen, top, listing)
        shares_the_top = not top and "skills" in listing
        if not shares_the_top and (files := chosen.files_at(top)) and chosen.has_room_for(files):
            chosen.take(top)
        self._warn_of_hooks(needed)

    def _take_project(self) -> None:
        root, chosen = self._root, self._chosen
        take_cases(chosen, "")
        directories = list(survey(root, skips=lambda p: is_suite(root, p) or p in chosen.private))
        nested = list(agent_parts.nested_prompts(root, directories))
        personal = [path for path in nested if path.endswith(PERSONAL_FILES)]
        self._leave_out_ignored([*PERSONAL_FILES, *personal])
        needed = agent_parts.take_project_parts(chosen, nested)
        if not is_code_repository(root):
            chosen.take("")
        self._warn_of_hooks(needed)
        self._warn_if_left_out(nested, "the folder has no room for it; make room")
        reason = "a project's parts are read only from its top; move them"
        self._warn_if_left_out((path for d in directories for path in stray_parts(d)), reason)

    def _leave_out_ignored(self, personal: Iterable[str]) -> None:
        private = self._chosen.private
        for path in filter(self._has_file, personal):
            if private.git.ignores(path) and path not in private.required:
                self._chosen.follow_user({path: False})
                cause = "left out, as git ignores it, so what it says is not in effect"
                self._warn(path, f"{cause}; list it or !{path} in {INCLUDE_FILE}")

    def _warn_of_unread_project(self) -> None:
        paths = list(filter(self._has_file, CLAUDE_CODE_PROMPTS))
        if agent_files.has_project_parts(self._root) and not self._chosen.is_refused(".claude"):
            paths.append(".claude")
        if paths:
            self._warn(
                MARKETPLACE,
                f"the agent is a plugin, so the project's files ({', '.join(paths)}) are not read; "
                f"list !{_MANIFESTS} in {INCLUDE_FILE} to run the project, or set entry",
            )

    def _warn_of_hooks(self, needed: NeededFiles) -> None:
        for path in needed.missed_by_hooks():
            cause = "left out, though a hook names it and may not work without it"
            self._warn(path, f"{cause}; list it, or !{path} if it is not needed, in {INCLUDE_FILE}")

    def _warn_if_left_out(self, parts: Iterable[str], reason: str) -> None:
        chosen = self._chosen
        for path in parts:
            if not (chosen.includes(path) or chosen.is_refused(path) or path in chosen.too_large):
                self._warn(path, f"left out, as {reason}, or list !{path} in {INCLUDE_FILE}")

    def _has_file(self, path: str) -> bool:
        return self._root.file_size(path) is not None and not self._chosen.is_refused(path)

    def _warn(self, path: str, message: str) -> None:
        self._context.at(path).warn(FolderCode.FILE_IGNORED, None, message)
