"""The spec's permission fields, which are made from the table in `folder/permissions.py`."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import Field, create_model

from agentfolder.api.base import StrictModel
from agentfolder.folder.permissions import Permission

Section = TypeVar("Section", bound=StrictModel)


def with_permissions(section: str = "") -> Callable[[type[Section]], type[Section]]:
    """A class decorator that adds a boolean field for each permission in a section of the spec.

    Without `section`, it adds those at the top of the spec.
    """
    fields: dict[str, Any] = {}
    for permission in Permission:
        parent, _, name = permission.value.rpartition(".")
        if parent == section:
            field = Field(default=False, alias=name, description=permission.description)
            fields[permission.name] = (bool, field)

    def add_fields(model: type[Section]) -> type[Section]:
        return create_model(
            model.__name__,
            __base__=model,
            __doc__=model.__doc__,
            __module__=model.__module__,
            **fields,
        )

    return add_fields


def granted_by(spec: StrictModel) -> set[Permission]:
    """The permissions that a spec turns on."""
    return {permission for permission in Permission if _is_on(spec, permission)}


def _is_on(spec: StrictModel, permission: Permission) -> bool:
    section = permission.value.rpartition(".")[0]
    return bool(getattr(getattr(spec, section) if section else spec, permission.name))
