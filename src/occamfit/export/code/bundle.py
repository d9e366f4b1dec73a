"""Copies a definition out of occamfit with all that it needs, so that exports cannot drift."""

import ast
import inspect
from functools import cache
from importlib import import_module


@cache
def bundle(module: str, name: str) -> tuple[str, str]:
    """The imports, all from the standard library, and the definitions in an order that runs."""
    imports: set[str] = set()
    sources: list[str] = []
    seen: set[ast.stmt] = set()

    def add(module: str, name: str) -> None:
        lines, definitions = _parse(module)
        match definitions.get(name):
            case ast.ImportFrom(module=str(home)) if home.startswith("occamfit."):
                add(home, name)
            case ast.ImportFrom(module=home):
                imports.add(f"from {home} import {name}")
            case ast.Import():
                imports.add(f"import {name}")
            case ast.stmt() as node if node not in seen:
                seen.add(node)
                for used in _names(node):
                    add(module, used)
                first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                sources.append("\n".join(lines[first - 1 : node.end_lineno]))

    add(module, name)
    return "\n".join(sorted(imports)), "\n\n\n".join(sources)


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


def _names(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
