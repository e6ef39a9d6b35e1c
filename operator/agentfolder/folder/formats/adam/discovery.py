"""Find the agent's directory: the folder itself, `agent/` or one of `agents/`."""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.agent import load_root
from agentfolder.folder.formats.adam.names import entries_of
from agentfolder.folder.formats.agent_files import INSTRUCTIONS, has_nested_instructions
from agentfolder.folder.formats.loader import (
    Loaded,
    Request,
    load_entry,
    only_agent,
    rename_or_add,
    warn_of_no_agent,
)


def load(request: Request) -> Loaded:
    root, review = request.root, request.review
    homes = [name for name in ("agent", "agents") if name in root.directories]
    if not homes:
        return only_agent(request, load_root(review, root))
    if root.lookalike(INSTRUCTIONS) and not has_nested_instructions(root):
        review.at(homes[0]).adam_refuses(None, "the adam image would look for the agent in here")
        return only_agent(request, load_root(review, root))
    if len(homes) > 1:
        message = "there are both agent/ and agents/; keep one"
        review.at("agents").error(FolderCode.AMBIGUOUS_LAYOUT, None, message)
    if "agent" in homes:
        return only_agent(request, load_root(review, root.directories["agent"]))
    return _load_among(request, root.directories["agents"])


def _load_among(request: Request, home: Directory) -> Loaded:
    review = request.review
    candidates = {name: home.below(name) for name in entries_of(home) if name in home.directories}
    names = [name for name, directory in candidates.items() if INSTRUCTIONS in directory.files]
    strays = [directory for directory in candidates.values() if INSTRUCTIONS not in directory.files]
    for directory in strays:
        warn_of_no_agent(review, directory, INSTRUCTIONS, directory.lookalike(INSTRUCTIONS))
    if not names:
        found = next(filter(None, (stray.lookalike(INSTRUCTIONS) for stray in strays)), None)
        message = f"no agent has its agents/<name>/{INSTRUCTIONS}; {rename_or_add(found)}"
        review.at(home.path).error(FolderCode.FILE_MISSING, None, message)
        return Loaded()
    review.usage.paths.update(candidates[n].path for n in names if request.entry not in (None, n))
    if len(names) > 1:
        review.at(home.path).adam_refuses(None, "the adam image cannot choose among several agents")
    return load_entry(
        request, home.path, names, lambda name: load_root(review, home.directories[name], name)
    )
