"""Copies a definition out of occamfit with all that it needs, so that exports cannot drift."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Container
from functools import cache
from importlib import import_module

_SPARE_LINE = re.compile(r"(?<=\n)\n(?! *(def |class |@))")


@cache
def bundle(
    *roots: tuple[str, str], compact: bool = False, without: tuple[str, ...] = ()
) -> tuple[str, str]:
    """The imports, all from the standard library, and the definitions in an order that runs.

    A root is a module and a name in it. `compact` keeps a blank line only before a definition.
    Methods with a name in `without` are left out, and so is all that only they need.
    """
    modules: set[str] = set()
    names: dict[str, set[str]] = defaultdict(set)
    constants: list[str] = []
    sources: list[str] = []
    late: set[str] = set()
    seen: set[ast.stmt] = set()

    def add(module: str, name: str) -> None:
        lines, definitions = _parse(module)
        match definitions.get(name):
            case ast.ImportFrom(module=str(home)) if home.startswith("occamfit."):
                add(home, name)
            case ast.ImportFrom(module=str(home)):
                names[home].add(name)
            case ast.Import():
                modules.add(name)
            case ast.stmt() as node if node not in seen:
                seen.add(node)
                body = node.body if isinstance(node, ast.ClassDef) else []
                cut = [it for it in body if isinstance(it, ast.FunctionDef) and it.name in without]
                skipped = {line for method in cut for line in _span(method)}
                for used in _names(node, skipped):
                    add(module, used)
                source = "\n".join(lines[at - 1] for at in _span(node) if at not in skipped)
                # A constant goes to the top, unless it needs a function that comes further down.
                if isinstance(node, ast.Assign | ast.AnnAssign) and late.isdisjoint(_names(node)):
                    constants.append(source)
                else:
                    sources.append(source)
                    late.add(name)

    for root in roots:
        add(*root)
    imports = [f"import {', '.join(sorted(modules))}"]
    imports += (f"from {home} import {', '.join(sorted(names[home]))}" for home in sorted(names))
    code = "\n\n\n".join(["\n".join(constants), *sources])
    return "\n".join(imports), _SPARE_LINE.sub("", code) if compact else code


@cache
def _parse(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    source = inspect.getsource(import_module(module))
    definitions: dict[str, ast.stmt] = {}
    for node in ast.parse(source).body:
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                definitions[node.name] = node
            case ast.Import() | ast.ImportFrom():
                definitions |= {alias.name: node for alias in node.names}
            case ast.Assign():
                definitions |= {name: node for target in node.targets for name in _names(target)}
            case ast.AnnAssign():
                definitions |= dict.fromkeys(_names(node.target), node)
    return source.split("\n"), definitions


def _span(node: ast.stmt) -> range:
    """The numbers of its lines, with those of its decorators."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or node.lineno) + 1)


def _names(node: ast.AST, skipped: Container[int] = ()) -> list[str]:
    return [it.id for it in ast.walk(node) if isinstance(it, ast.Name) and it.lineno not in skipped]
