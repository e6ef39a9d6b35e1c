"""A subagent that is another A2A server."""

from agentfolder.folder.checks.urls import check_url
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import RemoteAgent
from agentfolder.folder.formats.adam.frontmatter import AgentFrontmatter
from agentfolder.folder.messages import quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.requirements import Address, VariableNeed, VariableUse
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.markdown import MarkdownDocument
from agentfolder.folder.syntax.templates import VARIABLE_NAME, literal

_LOCAL_KEYS = ("tools", "model", "skills", "preload_skills", "limits", "maxTurns")


def read_remote(
    document: MarkdownDocument, frontmatter: AgentFrontmatter, name: str, description: str
) -> RemoteAgent:
    fields = document.fields
    file, line, owner = fields.file, fields.line("a2a"), f"subagent {quoted(name)}"
    for key in (*_LOCAL_KEYS, "vars") if frontmatter.variables else _LOCAL_KEYS:
        if key in fields:
            fields.warn(
                FolderCode.MISPLACED_KEY, key, "is ignored for a remote subagent; remove it"
            )
    url = (fields.text("a2a") or "").strip()
    if "${" in url:
        fields.warn(
            FolderCode.INVALID_REFERENCE, "a2a", "takes no variables; write the URL in full"
        )
    if not fields.is_wrong("a2a"):
        needs_before = len(file.context.permissions)
        check_url(file, line, f"a2a {owner}", literal(url), Permission.INSECURE_REMOTES)
        file.context.addresses.append(Address(literal(url), file.path, line, owner))
        if len(file.context.permissions) > needs_before:
            file.adam_may_differ(line, "early adam images refuse a remote subagent over plain http")
    description = "\n\n".join(filter(None, (description, document.body.text)))
    return RemoteAgent(name, description, file.path, line, url, _token_variable(fields, owner))


def _token_variable(fields: Fields, owner: str) -> str | None:
    if (auth := fields.text("auth")) is None:
        return None
    scheme, _, name = auth.strip().partition(":")
    if scheme != "bearer" or not VARIABLE_NAME.fullmatch(name := name.strip()):
        message = "must be bearer:NAME, where NAME is the variable that holds the token"
        fields.error(FolderCode.INVALID_VALUE, "auth", message)
        return None
    file, line = fields.file, fields.line("auth")
    need = VariableNeed(name, file.path, line, owner, may_be_empty=False, is_token=True)
    file.context.variables.append(need)
    file.context.variable_uses.append(VariableUse(name, file.path, line, owner))
    return name
