"""Valid agent folders of a given size."""

from tests.support.inputs.manifests import instructions

SKILL_BYTES = 10 * 1024
_LINE = "Read the question, look up what the notes say about it, and answer in plain words.\n"
PROMPT = _LINE * 36


def small_folder(name: str, revision: int = 0) -> dict[str, str]:
    """5 KB: instructions and a skill."""
    prompt = f"This is revision {revision}.\n{PROMPT}"
    return {"instructions.md": instructions(prompt, name)} | _skill("triage", 2000)


def large_folder(size: int) -> dict[str, str]:
    """Just under `size` bytes, in skills: unlike other files, those are parsed."""
    files = small_folder("large")
    for number in range(size // SKILL_BYTES - 1):
        files |= _skill(f"topic-{number}", SKILL_BYTES)
    return files


def _skill(name: str, size: int) -> dict[str, str]:
    head = f"---\nname: {name}\ndescription: Use it for questions about {name}.\n---\n"
    return {f"skills/{name}/SKILL.md": (head + _LINE * (size // len(_LINE)))[:size]}
