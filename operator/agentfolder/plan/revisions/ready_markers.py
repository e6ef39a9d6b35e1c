"""Ready markers: files that tell a pod which checks its model that its template has been Ready.

Such a pod starts even while the model's address does not answer. A marker is a key of the
operator's Secret, which the template mounts as optional, so adding it changes no template.
"""

from collections.abc import Iterable
from typing import NamedTuple

from agentfolder.plan.names import READY_MARKER, READY_MARKERS, annotation
from agentfolder.typedefs import Json


class ReadyMarkers(NamedTuple):
    """An Agent's ready markers, as the cluster shows them."""

    stored: frozenset[str] = frozenset()
    """Those that the Secret holds."""
    ready: frozenset[str] = frozenset()
    """Those of templates that have a ready pod at this moment."""
    in_use: frozenset[str] = frozenset()
    """Those of templates from which a pod can still start."""

    def to_store(self, wanted_template: Json | None = None) -> list[str]:
        needed = self.in_use | {annotation(wanted_template, READY_MARKER)}
        return sorted(self.ready | (self.stored & needed))


def observed_markers(secret: Json | None, replica_sets: Iterable[Json]) -> ReadyMarkers:
    marked = [
        (marker, each.get("status", {}).get("readyReplicas", 0))
        for each in replica_sets
        if (marker := annotation(each["spec"]["template"], READY_MARKER))
    ]
    return ReadyMarkers(
        stored=frozenset(annotation(secret, READY_MARKERS).split()),
        # A Secret that is yet to be made is one that no ready pod mounts.
        ready=frozenset(marker for marker, ready in marked if ready and secret),
        in_use=frozenset(marker for marker, _ in marked),
    )
