"""Validate and run AI agents that are defined as folders.

The command line and the Agent resource are the interface. Of the Python names, only
`__version__` is public; every module below this one may change in any release.
"""

__version__ = "0.2.0"
