"""Kubernetes plumbing for any operator: a client, a cache, watches and a Lease."""

import sys
from importlib.util import find_spec, module_from_spec

# The `kubernetes` package imports all its subpackages, and so requests, OAuth and Google's
# libraries: 17 MiB, where the operator needs only `kubernetes.aio`. Registered without being run,
# it imports a subpackage when that is asked for. This must come before kopf, which imports it too.
if "kubernetes" not in sys.modules and (_spec := find_spec("kubernetes")):
    sys.modules["kubernetes"] = module_from_spec(_spec)
