"""A folder as the data of ConfigMaps, and back.

A key cannot hold `/`, so `__` stands for it. What that cannot spell, and executable bits, go
into one annotation.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.plan.codes import AgentCode
from agentfolder.typedefs import Json

FILES_ANNOTATION = "agentfolder.dev/files"
# Client-side apply copies the object into an annotation, and annotations end at 256 KiB.
CLIENT_SIDE_BYTES = 240_000
SERVER_SIDE_BYTES = 1_000_000

_KEY = re.compile(r"[-._a-zA-Z0-9]{1,253}")
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class ConfigMapEntry(NamedTuple):
    """One file of a ConfigMap."""

    key: str
    path: str
    executable: bool
    content: bytes


def key_for(path: str) -> str:
    key = path.replace("/", "__")
    if _KEY.fullmatch(key) and key.replace("__", "/") == path:
        return key
    # Read plainly, a leading `__` is an absolute path. So this key can be no other file's, and
    # a ConfigMap that lost its annotation is refused rather than misread.
    digest = hashlib.sha256(path.encode()).hexdigest()[:12]
    return f"__{digest}-{re.sub(r'[^-.a-zA-Z0-9]+', '_', path)[-40:]}"


def annotation_for(path: str, executable: bool) -> Json:
    """What the files annotation must say of a file; empty when its key says it all."""
    if executable:
        return {"path": path, "executable": True}
    return {} if key_for(path).replace("__", "/") == path else {"path": path}


def to_configmaps(folder: Folder, name: str, max_bytes: int = CLIENT_SIDE_BYTES) -> list[Json]:
    """ConfigMaps called `name`, `name.2` and so on: no Agent's name holds a dot.

    A file above `max_bytes` gets one of its own.
    """
    groups: list[list[ConfigMapEntry]] = [[]]
    bytes_left = max_bytes
    for path in sorted(folder.files):
        entry = ConfigMapEntry(key_for(path), path, path in folder.executable, folder.files[path])
        size = _size_in_request(entry, is_encoded=_as_text(entry.content) is None)
        if size > bytes_left and groups[-1]:
            groups.append([])
            bytes_left = max_bytes
        groups[-1].append(entry)
        bytes_left -= size
    return [
        _configmap(name if number == 1 else f"{name}.{number}", group)
        for number, group in enumerate(groups, start=1)
    ]


def needs_server_side(configmap: Json) -> bool:
    """Whether it is too large for a plain `kubectl apply`."""
    entries, _ = entries_of(configmap)
    encoded = configmap.get("binaryData", {})
    return sum(_size_in_request(each, each.key in encoded) for each in entries) > CLIENT_SIDE_BYTES


def from_configmaps(
    sources: Iterable[tuple[Json, str]], inline: Mapping[str, str] | None = None
) -> tuple[Folder, list[Finding]]:
    """Join inline files and ConfigMaps, each of those with the directory that it goes under."""
    files = {path: text.encode(errors="replace") for path, text in (inline or {}).items()}
    origins = dict.fromkeys(files, "spec.folder.files")
    executable, findings = set(), []
    for configmap, directory in sources:
        entries, faults = entries_of(configmap)
        findings += faults
        for entry in entries:
            path = path_under(directory, entry.path)
            origin = f'ConfigMap "{configmap["metadata"]["name"]}"'
            if path in origins:
                message = f"both {origins[path]} and {origin} give this file; remove it from one"
                findings.append(error(FolderCode.PATH_REPEATED, path, None, message))
                continue
            files[path], origins[path] = entry.content, origin
            if entry.executable:
                executable.add(path)
    return Folder(files, frozenset(executable)), findings


def path_under(directory: str, path: str) -> str:
    """The path in the folder of a file whose ConfigMap goes under `directory`."""
    return f"{directory.rstrip('/')}/{path}" if directory else path


def entries_of(configmap: Json) -> tuple[list[ConfigMapEntry], list[Finding]]:
    values = values_of(configmap)
    records, findings = _read_annotation(configmap, values)
    entries = []
    for key, content in sorted(values.items()):
        record = records.get(key, {})
        path = record.get("path", key.replace("__", "/"))
        entries.append(ConfigMapEntry(key, path, record.get("executable", False), content))
    return entries, findings


def values_of(source: Json) -> dict[str, bytes]:
    """The bytes under each key of a ConfigMap or a Secret."""
    secret = source["kind"] == "Secret"
    encoded, plain = ("data", "stringData") if secret else ("binaryData", "data")
    return {key: base64.b64decode(text or "") for key, text in _items(source, encoded)} | {
        key: (text or "").encode(errors="replace") for key, text in _items(source, plain)
    }


def _items(source: Json, field: str) -> Iterator[tuple[str, str | None]]:
    yield from (source.get(field) or {}).items()


def _read_annotation(configmap: Json, keys: Iterable[str]) -> tuple[Json, list[Finding]]:
    metadata = configmap["metadata"]
    subject = f'the annotation {FILES_ANNOTATION} of ConfigMap "{metadata["name"]}"'
    try:
        records = json.loads((metadata.get("annotations") or {}).get(FILES_ANNOTATION, "{}"))
    except (ValueError, RecursionError):
        records = None
    if not (isinstance(records, dict) and all(map(_is_record, records.values()))):
        shape = '{"<key>": {"path": "<path>", "executable": true}}'
        message = f"{subject} must be JSON of the form {shape}"
        return {}, [error(AgentCode.FILES_ANNOTATION_INVALID, ".", None, message)]
    if unknown := sorted(records.keys() - keys):
        message = f"{subject} names the key {json.dumps(unknown[0][:253])}, which it does not hold"
        return records, [warning(AgentCode.FILES_ANNOTATION_INVALID, ".", None, message)]
    return records, []


def _is_record(record: object) -> bool:
    kinds = {"path": str, "executable": bool}
    return isinstance(record, dict) and all(type(record[key]) is kinds.get(key) for key in record)


def _as_text(content: bytes) -> str | None:
    try:
        return None if _CONTROL_BYTES.search(content) else content.decode()
    except UnicodeDecodeError:
        return None


def _size_in_request(entry: ConfigMapEntry, is_encoded: bool) -> int:
    """An upper bound of what a file adds to its ConfigMap, as JSON with all of its metadata."""
    size = len(entry.content) * 4 // 3 if is_encoded else _size_as_json(entry.content)
    # A record stands in the files annotation, and escaped once more in the last-applied one.
    record = annotation_for(entry.path, entry.executable)
    annotated = 4 * _size_as_json(json.dumps({entry.key: record}).encode()) if record else 0
    return size + annotated + 2 * len(entry.key) + 16


def _size_as_json(text: bytes) -> int:
    """The size of a JSON string as Go writes it, which escapes more than JSON requires."""
    doubled = sum(map(text.count, (b'"', b"\\", b"\n", b"\r", b"\t")))
    spelled_out = sum(map(text.count, (b"<", b">", b"&", "\u2028".encode(), "\u2029".encode())))
    return len(text) + doubled + 5 * spelled_out


def _configmap(name: str, entries: list[ConfigMapEntry]) -> Json:
    configmap: Json = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
    records = {}
    for key, path, executable, content in entries:
        if (text := _as_text(content)) is not None:
            configmap.setdefault("data", {})[key] = text
        else:
            configmap.setdefault("binaryData", {})[key] = base64.b64encode(content).decode()
        if record := annotation_for(path, executable):
            records[key] = record
    if records:
        configmap["metadata"]["annotations"] = {FILES_ANNOTATION: json.dumps(records)}
    return configmap
