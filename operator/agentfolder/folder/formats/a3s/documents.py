"""Markdown files as a3s reads them: frontmatter is required, and space may come before it."""

from collections.abc import Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext, LoadContext
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.loader import warn_of_misnamed_markdown
from agentfolder.folder.syntax.markdown import MarkdownDocument, read_document


def read_with_frontmatter(file: FileContext, content: bytes) -> MarkdownDocument | None:
    document = read_document(file, content, leading_space=True)
    if document and not document.has_frontmatter:
        fix = document.near_miss or "put its keys between two lines of --- at the top"
        file.error(FolderCode.INVALID_FRONTMATTER, 1, f"the file has no frontmatter; {fix}")
        return None
    return document


def documents_in(
    context: LoadContext, directory: Directory
) -> Iterator[tuple[str, MarkdownDocument]]:
    """Each readable `*.md` directly in a directory, with its stem."""
    warn_of_misnamed_markdown(context, directory)
    for name, content in directory.files.items():
        file = context.at(directory.path_of(name))
        if name.endswith(".md") and (document := read_with_frontmatter(file, content)):
            yield name.removesuffix(".md"), document
