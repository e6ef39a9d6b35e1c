"""The source stays easy to find one's way in, and declares all that it imports."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "operator/agentfolder"
MODULES = {path.relative_to(SOURCE): ast.parse(path.read_text()) for path in SOURCE.rglob("*.py")}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules_of(requirements):
    """The modules that these distributions install, by their files, as some share a namespace."""
    names = (re.match(r"[\w.-]+", requirement)[0] for requirement in requirements)
    files = (str(file) for name in names for file in distribution(name).files)
    modules = (re.fullmatch(r"([\w/]+?)(/__init__)?(\.py|\..*so)", file) for file in files)
    return {module[1].replace("/", ".") for module in modules if module}


def test_no_package_has_more_than_14_modules():
    sizes = Counter(path.parent for path in MODULES)

    assert {package: size for package, size in sizes.items() if size > 14} == {}


def test_no_two_public_classes_share_a_name():
    classes = (node for tree in MODULES.values() for node in tree.body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))

    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_every_import_is_declared_and_only_the_server_needs_the_extra():
    everywhere = modules_of(PROJECT["dependencies"])
    in_the_server = everywhere | modules_of(PROJECT["optional-dependencies"]["server"])
    undeclared = []
    for path, tree in MODULES.items():
        declared = in_the_server if path.parts[0] == "server" else everywhere
        for name in imported_names(tree):
            is_external = name.partition(".")[0] not in {*sys.stdlib_module_names, "agentfolder"}
            if is_external and declared.isdisjoint({name, name.rpartition(".")[0]}):
                undeclared.append(f"{path}: {name}")

    assert undeclared == []


def test_the_server_makes_its_http_clients_in_one_place():
    """A client made elsewhere would not keep to `limits.hosts`."""
    modules = (SOURCE / "server").rglob("*.py")
    makers = [path.name for path in modules if re.search(r"httpx2?\.\w*Client\(", path.read_text())]
    assert makers == ["outbound_http.py"]
