"""Whatever goes into `pack` comes out again, through PyYAML and through kubectl's own parser."""

import json
import random
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentfolder.cli.manifests.yaml_output import as_yaml
from agentfolder.folder.checks.paths import is_env_file, is_system_metadata
from agentfolder.folder.files import Folder
from tests.support.cli.command_line import (
    INSTRUCTIONS,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import output_of

seeded = settings(derandomize=True, database=None, deadline=None)

PIECES = [
    *" \t\n\n\r#:-|>'\"\\\0\x7f\x85\xa0\xe9\u2028\u3000\ufeff\U0001f600",
    *("\r\n", "---", "...", "y", "No", "null", "1e3", "0o7", "12:30", "2024-01-01", "<<", "="),
]
texts = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)
segments = (
    st.text(st.characters(codec="utf-8", exclude_characters="/\0"), min_size=1, max_size=60)
    | st.text("a_.-", min_size=1, max_size=5)
    | st.just("x" * 255)
).filter(lambda s: not (s == "." or s.startswith("..") or is_env_file(s) or is_system_metadata(s)))
paths = st.lists(segments, min_size=1, max_size=4).map("/".join)
contents = st.binary() | texts.map(str.encode)
trees = st.dictionaries(paths, st.tuples(contents, st.booleans()), max_size=8).filter(
    lambda tree: not any(other.startswith(f"{path}/") for path in tree for other in tree)
)
LARGE = {
    f"caf\u00e9 {n}/__init__.py": (random.Random(n).randbytes(10**6), n > 5) for n in range(10)
}


@settings(seeded, max_examples=100)
@given(trees)
@example(LARGE)
def test_unpacking_gives_the_same_files_and_digest(tree):
    files = {f".extra/{path}": content for path, (content, _) in tree.items()}
    executable = frozenset(f".extra/{path}" for path, (_, runs) in tree.items() if runs)
    folder = Folder(files | {"instructions.md": INSTRUCTIONS.encode()}, executable)
    with tempfile.TemporaryDirectory() as directory:
        write_folder(Path(directory), folder.files)
        for path in executable:
            Path(directory, path).chmod(0o755)
        objects = documents(run("pack", directory).stdout_bytes)
    assert unpacked(objects) == folder
    assert of_kind("Agent", objects)[0]["spec"]["folder"]["digest"] == folder.digest()


def test_kubectl_reads_any_text_back_unchanged(tmp_path):
    choose = random.Random(0)
    samples = ["".join(choose.choices(PIECES, k=choose.randrange(7))) for _ in range(5000)]
    data = {text: [text, {"text": text}] for text in samples}
    written = {"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "a"}}
    (tmp_path / "sample.yaml").write_bytes(as_yaml(written | {"data": data}).encode())
    read = output_of(
        "kubectl", "label", "--local", "-f", tmp_path / "sample.yaml", "a=b", "-o", "json"
    )
    assert json.loads(read)["data"] == data
