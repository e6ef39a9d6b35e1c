"""Type aliases that every layer uses."""

from typing import Any

Json = dict[str, Any]
"""A JSON object, such as a Kubernetes manifest or a tool's arguments."""
