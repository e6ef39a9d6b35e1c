"""Check the files that a tool returns."""

from agentfolder.server.attachments.kinds import UnusableFileError, checked_file, shown_name
from agentfolder.server.attachments.messages import MAX_FILES
from agentfolder.server.conversation import FileContent, FileReference, ToolResult
from agentfolder.server.redaction import Redactor

MAX_RESULT_BYTES = 5 << 20


async def checked_result(
    result: ToolResult, redact: Redactor
) -> tuple[ToolResult, dict[str, FileContent]]:
    """The result with references to its files, or notes in their place, and their contents."""
    files: list[FileReference] = []
    contents: dict[str, FileContent] = {}
    lines, room = [result.text], MAX_RESULT_BYTES
    for file in result.attached[:MAX_FILES]:
        try:
            if len(file.data) > room:
                limit = f"{MAX_RESULT_BYTES >> 20} MiB that a result's files may have"
                raise UnusableFileError(f'"{shown_name(file, redact)}" exceeds the {limit}.')
            reference, content = await checked_file(file, redact)
        except UnusableFileError as problem:
            lines.append(f"[A file was left out. {problem}]")
        else:
            files.append(reference)
            contents[reference.id] = content
            room -= len(file.data)
    if len(result.attached) > MAX_FILES:
        lines.append(f"[Only the first {MAX_FILES} files are shown.]")
    changes = {"text": "\n".join(lines), "files": tuple(files), "attached": ()}
    return result.model_copy(update=changes), contents
