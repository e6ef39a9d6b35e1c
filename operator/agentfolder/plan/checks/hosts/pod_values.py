"""What variables and URLs will hold in the pod, as far as the operator can know."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from agentfolder.folder.syntax.templates import Template, VariableReference
from agentfolder.plan.checks.references import SourceReference
from agentfolder.plan.environment import Environment, Variable
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import Workload

NODE_ADDRESS = "node-address.invalid"
"""Stands for the node's IP address, which no Agent chooses, and which the server checks."""
# As in the kubelet, a name ends at the first `)`, whatever it holds.
_KUBELET_REFERENCE = re.compile(r"\$(\$)|\$\(([^)]*+)\)|(\$\(.*+|\$|[^$]++)", re.DOTALL)
# The image, the kubelet or the server sets these, where the Agent does not.
_SET_IN_ANY_POD = re.compile(r"PATH|PWD|HOSTNAME|USER|LANG|(KUBERNETES_|PYTHON)\w*")
# Variables that hold each other twice over would otherwise double at each step.
_MAX_CHARACTERS = 4096


class Unknown(Enum):
    """Why a value is not known."""

    UNREAD = auto()
    """Its Secret is not among the manifests."""
    MISSING = auto()
    """It is not set, or its source is missing. That has a finding of its own."""
    POD_ONLY = auto()


class Value(NamedTuple):
    """A text, or the start of one."""

    text: str = ""
    rest: Unknown | None = None


class PodValues:
    def __init__(self, workload: Workload, environment: Environment, data: SourceData) -> None:
        self._workload, self._environment, self._data = workload, environment, data
        self.of_variables: dict[str, Value] = {}
        # In the kubelet's order, in which `$(NAME)` sees only the variables before it.
        for variable in environment.variables:
            if (value := self._value_of(variable)) is not None:
                self.of_variables[variable.name] = value

    def expand(self, template: Template) -> Value:
        return _joined(
            Value(part) if isinstance(part, str) else self._referred_to(part)
            for part in template.parts
        )

    def _value_of(self, variable: Variable) -> Value | None:
        if reference := variable.reference:
            return self._read(reference)
        if "value" in variable.declared:
            return _joined(self._as_the_kubelet_expands(variable.declared["value"]))
        match variable.declared["valueFrom"].get("fieldRef", {}).get("fieldPath"):
            case "metadata.namespace":
                return Value(self._workload.agent.namespace)
            case "status.hostIP":
                return Value(NODE_ADDRESS)
        return Value(rest=Unknown.POD_ONLY)

    def _read(self, reference: SourceReference) -> Value | None:
        if reference.source in self._data.unchecked:
            return Value(rest=Unknown.UNREAD)
        if not self._data.keys(reference):
            return None if reference.optional else Value(rest=Unknown.MISSING)
        if (value := self._data.value(reference)) is None:
            return Value(rest=Unknown.POD_ONLY)
        return _joined([Value(value.decode(errors="replace"))])

    def _as_the_kubelet_expands(self, text: str) -> Iterator[Value]:
        for found in _KUBELET_REFERENCE.finditer(text):
            escaped, name, plain = found.groups()
            if name is None:
                yield Value(escaped or plain)
            else:
                yield self._lookup(name) or Value(found[0])

    def _referred_to(self, reference: VariableReference) -> Value:
        value = self._lookup(reference.name)
        if value is None:
            own = self._workload.requirements.default_variables.get(reference.name)
            if own is None and reference.default is None:
                return Value(rest=Unknown.MISSING)
            value = Value(own or "")
        return Value(reference.default or "") if value == Value() else value

    def _lookup(self, name: str) -> Value | None:
        if name in self.of_variables:
            return self.of_variables[name]
        if _SET_IN_ANY_POD.fullmatch(name):
            return Value(rest=Unknown.POD_ONLY)
        is_unread = self._environment.source_for(name) in self._data.unchecked
        return Value(rest=Unknown.UNREAD) if is_unread else None


def _joined(pieces: Iterable[Value]) -> Value:
    """The pieces, up to the first that is not known in full."""
    text = ""
    for piece in pieces:
        text += piece.text
        if len(text) > _MAX_CHARACTERS:
            return Value(text[:_MAX_CHARACTERS], Unknown.POD_ONLY)
        if piece.rest:
            return Value(text, piece.rest)
    return Value(text)
