"""Import hooks that keep the unused parts of libraries out of memory.

Anthropic's SDK imports every API that it has, nearly 4,000 modules. Both SDKs import aiohttp for a
transport that is not ours, OpenAI's the events of its WebSocket transport, and httpx its command
line. MCP's SDK imports its framework for writing servers, and with it cryptography, though /mcp
uses only the low-level server. Uvicorn imports watchfiles for a reloader of its own. A2A's SDK
imports its own SQL stores and its REST transport, and SQLAlchemy's asyncio extension the ORM.
Together these take about 60 MiB.
"""

import ast
import importlib
import re
import sys
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_UNUSED = re.compile(
    r"(anthropic|openai)\._vendor\.httpx_aiohttp"
    r"|openai\.types\.responses\.responses_(client|server)_event"
    r"|httpx2?\._main$"
    r"|uvicorn\.supervisors\.watchfilesreload$"
    r"|mcp\.server\.(mcpserver|auth\.routes)\b"
    r"|a2a\.server\.(models$|\w+\.database_)"
    r"|a2a\.(server\.routes|compat\.v0_3)\.(rest|fastapi)_"
    r"|sqlalchemy\.ext\.asyncio\.(scoping|session)$"
    r"|anthropic\.resources\.(?>beta\.)?+(?!(messages|beta)\b)"
    r"|anthropic\.resources\.(beta\.)?messages\.batches"
)
_LAZY = re.compile(r"(anthropic|openai)\.types\b")


def trim_imports() -> None:
    """Install the hooks. They affect only what is imported afterwards."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if _UNUSED.match(name):
            return ModuleSpec(name, _Placeholder(), is_package=True)
        spec = PathFinder.find_spec(name, path) if _LAZY.match(name) else None
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _LazyPackage(name, spec.loader.path)
        return spec


class _Placeholder(Loader):
    """A loader of modules in which every name is an empty class."""

    def exec_module(self, module: ModuleType) -> None:
        def empty_class(name: str) -> type:
            if name.startswith("__"):
                raise AttributeError(name)
            return type(name, (), {})

        vars(module)["__getattr__"] = empty_class


class _LazyPackage(SourceFileLoader):
    """A loader that makes a package import each name on first use, if it only re-exports."""

    def exec_module(self, module: ModuleType) -> None:
        statements = ast.parse(self.get_data(self.path)).body
        imports = [each for each in statements if isinstance(each, ast.ImportFrom) and each.module]
        origins = {
            alias.asname or alias.name: (f"{'.' * each.level}{each.module}", alias.name)
            for each in imports
            for alias in each.names
        }
        if len(imports) < len(statements) or "*" in origins:
            return super().exec_module(module)

        def imported(name: str) -> object:
            if name not in origins:
                raise AttributeError(name)
            origin, original = origins[name]
            return getattr(importlib.import_module(origin, module.__name__), original)

        vars(module)["__getattr__"] = imported
        return None
