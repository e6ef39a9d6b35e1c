"""Find the agent's directory: the folder itself, `agent/` or one of `agents/`."""

from agentfolder.folder.codes import Code
from agentfolder.folder.detection import INSTRUCTIONS, has_nested_instructions
from agentfolder.folder.formats.adam.agent import load_root
from agentfolder.folder.formats.adam.names import entries_of
from agentfolder.folder.formats.loader import Loaded, Request, load_entry, only_agent
from agentfolder.folder.quoting import quoted
from agentfolder.folder.tree import Directory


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
        review.at("agents").error(Code.AMBIGUOUS_LAYOUT, None, message)
    if "agent" in homes:
        return only_agent(request, load_root(review, root.directories["agent"]))
    return _load_among(request, root.directories["agents"])


def _load_among(request: Request, home: Directory) -> Loaded:
    review = request.review
    names = []
    for name in entries_of(home):
        if not (directory := home.directories.get(name)):
            continue
        if INSTRUCTIONS in directory.files:
            names.append(name)
        else:
            found = directory.lookalike(INSTRUCTIONS)
            fix = f"rename {quoted(found)} to exactly that (case counts)" if found else "add it"
            message = f"ignored, as it has no {INSTRUCTIONS}; {fix}"
            review.at(directory.path).warn(Code.FILE_IGNORED, None, message)
    if not names:
        message = f"agents/ holds no agent; add agents/<name>/{INSTRUCTIONS}"
        review.at(home.path).error(Code.FILE_MISSING, None, message)
        return Loaded()
    if len(names) > 1:
        review.at(home.path).adam_refuses(None, "the adam image cannot choose among several agents")
    return load_entry(
        request, home.path, names, lambda name: load_root(review, home.directories[name], name)
    )
