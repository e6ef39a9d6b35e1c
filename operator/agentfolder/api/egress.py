"""The egress rules of a NetworkPolicy, for `allowTo`.

These models keep unknown fields, which `plan/checks/egress.py` then reports. Under Helm the API
server would drop a mistyped `to` or `podSelector`, and what is left of the rule allows more.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from agentfolder.api.base import OpenModel, Port


def _check_int_or_string(value: Any) -> Any:
    if type(value) in (int, str):
        return value
    raise ValueError("must be a port's number or name")


class LabelRequirement(OpenModel):
    key: str
    """The label's key."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label is compared."""
    values: list[str] = Field(default_factory=list)
    """The values, for In and NotIn."""


class LabelSelector(OpenModel):
    match_labels: dict[str, str] = Field(default_factory=dict)
    """Labels that must all be there."""
    match_expressions: list[LabelRequirement] = Field(default_factory=list)
    """Requirements that must all be met."""


class IpBlock(OpenModel):
    cidr: str
    """A range of addresses, such as 192.0.2.0/24. It cannot be a host name."""
    excepted: list[str] = Field(default_factory=list, alias="except")
    """Smaller ranges inside it that are left out."""


class EgressPeer(OpenModel):
    pod_selector: LabelSelector | None = None
    """Pods; in the Agent's namespace unless namespaceSelector is set."""
    namespace_selector: LabelSelector | None = None
    """Namespaces; all their pods unless podSelector is set."""
    ip_block: IpBlock | None = None
    """Addresses outside the cluster."""


class EgressPort(OpenModel):
    port: Annotated[
        Any,
        PlainValidator(_check_int_or_string),
        WithJsonSchema({"x-kubernetes-int-or-string": True}),
    ] = None
    """The number or name of a pod's port, not of its Service's. Omitted: every port."""
    end_port: Port | None = None
    """Makes it a range, from port to this one."""
    protocol: Literal["TCP", "UDP", "SCTP"] = "TCP"
    """TCP when omitted."""


class EgressRule(OpenModel):
    to: list[EgressPeer] | None = None
    """The destinations. Omitted or empty: everywhere."""
    ports: list[EgressPort] | None = None
    """Their ports. Omitted or empty: all."""
