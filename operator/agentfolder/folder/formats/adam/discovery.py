"""Find the agent's directory: the folder itself, `agent/` or one of `agents/`."""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.agent import load_root
from agentfolder.folder.formats.adam.names import entries_of
from agentfolder.folder.formats.agent_files import INSTRUCTIONS, has_nested_instructions
from agentfolder.folder.formats.loader import (
    LoadedAgent,
    LoadRequest,
    load_entry,
    only_agent,
    rename_or_add,
    warn_of_no_agent,
)


def load(request: LoadRequest) -> LoadedAgent:
    root, context = request.root, request.context
    nested = [name for name in ("agent", "agents") if name in root.directories]
    if not nested:
        return only_agent(request, load_root(context, root))
    if root.similar_file(INSTRUCTIONS) and not has_nested_instructions(root):
        context.at(nested[0]).adam_refuses(None, "the adam image would look for the agent in here")
        return only_agent(request, load_root(context, root))
    if len(nested) > 1:
        message = "there are both agent/ and agents/; keep one"
        context.at("agents").error(FolderCode.AMBIGUOUS_LAYOUT, None, message)
    if "agent" in nested:
        return only_agent(request, load_root(context, root.directories["agent"]))
    return _load_among(request, root.directories["agents"])


def _load_among(request: LoadRequest, parent: Directory) -> LoadedAgent:
    context = request.context
    candidates = {
        name: parent.below(name) for name in entries_of(parent) if name in parent.directories
    }
    names = [name for name, directory in candidates.items() if INSTRUCTIONS in directory.files]
    incomplete = [
        directory for directory in candidates.values() if INSTRUCTIONS not in directory.files
    ]
    for directory in incomplete:
        warn_of_no_agent(context, directory, INSTRUCTIONS, directory.similar_file(INSTRUCTIONS))
    if not names:
        found = next(
            filter(None, (directory.similar_file(INSTRUCTIONS) for directory in incomplete)), None
        )
        message = f"no agent has its agents/<name>/{INSTRUCTIONS}; {rename_or_add(found)}"
        context.at(parent.path).error(FolderCode.FILE_MISSING, None, message)
        return LoadedAgent()
    context.used_files.paths.update(
        candidates[n].path for n in names if request.entry not in (None, n)
    )
    if len(names) > 1:
        context.at(parent.path).adam_refuses(
            None, "the adam image cannot choose among several agents"
        )
    return load_entry(
        request, parent.path, names, lambda name: load_root(context, parent.directories[name], name)
    )
