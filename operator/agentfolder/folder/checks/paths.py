"""Rules about a folder's size and paths, whatever its format."""

from agentfolder.folder import limits
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, FindingLog

_SYSTEM_METADATA = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}


def is_system_metadata(name: str) -> bool:
    """Whether an operating system, not the author, made a file or directory of this name."""
    return name.lower() in _SYSTEM_METADATA or name.startswith("._")


def is_env_file(name: str) -> bool:
    return name.lower().startswith(".env")


def is_utf8(path: str) -> bool:
    """Whether the name on disk is UTF-8. Python spells any other bytes with surrogates."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def size_problem(files: int, content_bytes: int, name_bytes: int) -> str | None:
    if files > limits.MAX_FILES:
        excess = f"{limits.MAX_FILES:,} files"
    elif content_bytes > limits.MAX_FOLDER_BYTES:
        excess = f"{limits.MAX_FOLDER_BYTES >> 20} MiB"
    elif name_bytes > limits.MAX_PATH_NAME_BYTES:
        excess = f"{limits.MAX_PATH_NAME_BYTES >> 10} KiB of path names"
    else:
        return None
    return f"the folder is over the limit of {excess}; move what the agent does not read out of it"


def path_problem(path: str) -> str | None:
    segments = path.split("/")
    if len(segments) > limits.MAX_PATH_DEPTH:
        return f"the path is nested more than {limits.MAX_PATH_DEPTH} levels deep; move it up"
    if "\0" in path or not is_utf8(path):
        return "the path is not UTF-8 text; rename the file"
    if any(segment in ("", ".") or segment.startswith("..") for segment in segments):
        return 'a part of the path is empty, is "." or starts with ".."; rename the file'
    if any(len(segment.encode()) > limits.MAX_SEGMENT_BYTES for segment in segments):
        return f"a part of the path is over {limits.MAX_SEGMENT_BYTES} bytes; shorten it"
    return None


def visible_files(folder: Folder) -> dict[str, bytes]:
    """The files that a format may see: no system metadata, `.env` file or invalid path."""
    return {
        path: content
        for path, content in folder.files.items()
        if not path_problem(path)
        and not any(is_system_metadata(name) or is_env_file(name) for name in path.split("/"))
    }


def check_paths(folder: Folder) -> list[Finding]:
    """Findings for what is past the limits, and for paths that a kubelet refuses."""
    log = FindingLog()
    for path, content in folder.files.items():
        if len(content) > limits.MAX_FILE_BYTES:
            message = (
                f"the file is over the size limit of {limits.MAX_FILE_BYTES:,} bytes; split it"
            )
            log.error(FolderCode.FILE_TOO_LARGE, path, message)
    content_bytes = sum(map(len, folder.files.values()))
    name_bytes = sum(len(path.encode(errors="replace")) for path in folder.files)
    if problem := size_problem(len(folder.files), content_bytes, name_bytes):
        log.error(FolderCode.FOLDER_TOO_LARGE, ".", problem)
    else:
        for path in folder.files:
            _check_path(path, folder, log)
    return list(dict.fromkeys(log.findings))


def _check_path(path: str, folder: Folder, log: FindingLog) -> None:
    if problem := path_problem(path):
        log.error(FolderCode.INVALID_PATH, path, problem)
        return
    if is_env_file(path.rpartition("/")[2]):
        message = "a .env file is never read, and a ConfigMap is not secret; use a Secret instead"
        log.warn(FolderCode.ENV_FILE, path, message)
    while path := path.rpartition("/")[0]:
        if path in folder.files:
            log.error(
                FolderCode.PATH_CONFLICT, path, "this is both a file and a directory; rename one"
            )
