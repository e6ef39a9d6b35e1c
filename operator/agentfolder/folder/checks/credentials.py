"""Whether a name or a value that is written in a file looks like a credential."""

import re

_ANY_WORD = re.compile("authorization|token|secret|password|api[-_]?key|credential")
_NAME_ENDING = re.compile(r"(TOKEN|SECRET|PASSWORD|(API|ACCESS|SECRET)_?KEY)$", re.IGNORECASE)
# Such a word also names settings about a credential, such as its file or its lifetime.
_NAME_WORD = re.compile(
    r"(?<![a-z])(PAT|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTHORIZATION"
    r"|(API|PRIVATE)_?KEY)(?![a-z])",
    re.IGNORECASE,
)
_SETTING = re.compile(r"[0-9.]+[a-z]{0,2}|true|false|(https?:|[.~]*)/.*|.*\.json", re.IGNORECASE)
_VALUE = re.compile(
    r"://[^\s/:@]*+:(?!\$)[^\s/@]++@|-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
    r"|(?<![\w-])(gh[pousr]_|github_pat_|glpat-|sk-|sk_live_|xox[abp]-|AKIA|AIza|Bearer )[\w-]{16}"
)


def credential_word(name: str) -> str | None:
    """The word for a credential that the name holds anywhere, whatever its value is."""
    found = _ANY_WORD.search(name.lower())
    return found[0] if found else None


def looks_like_credential(name: str, value: str) -> bool:
    value = value.strip()
    if not value or value.startswith("$"):
        return False
    if _NAME_ENDING.search(name) or _VALUE.search(value):
        return True
    return bool(_NAME_WORD.search(name)) and not _SETTING.fullmatch(value)
