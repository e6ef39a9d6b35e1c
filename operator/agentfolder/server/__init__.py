"""The built-in agent server. `boot` builds the other packages and runs them."""

import os

from agentfolder.server.imports import trim_imports

trim_imports()
# The A2A library reads this on import. Its own spans are deprecated, and cost time.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
