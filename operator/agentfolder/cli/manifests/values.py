"""The file of `--values`: an Agent's spec, without the folder's files."""

from agentfolder.api.agent import AgentSpec
from agentfolder.api.base import KIND, without_nulls
from agentfolder.api.schema import check_fields
from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.yaml_input import read_map
from agentfolder.typedefs import Json


def read_spec(file: str) -> Json:
    given = without_nulls(read_map(file))
    is_wrapped = given.keys() == {"spec"} or given.get("kind") == KIND
    spec = given.get("spec") if is_wrapped else given
    folder = spec.get("folder", {}) if isinstance(spec, dict) else None
    if not isinstance(folder, dict) or folder.keys() - {"format", "entry"}:
        raise CommandError(f"{file} must hold an Agent's spec, and of folder only format and entry")
    return dict(spec)


def check_spec(spec: Json, heading: str) -> None:
    folder = spec.get("folder", {}) | {"configMaps": [{"name": "any"}]}
    if problems := check_fields(AgentSpec, spec | {"folder": folder}, "spec"):
        listed = "".join(f"\n  {path}: {message}" for path, message in problems)
        raise CommandError(f"{heading}:{listed}")
