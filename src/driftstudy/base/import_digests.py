"""Digests of the source that a module uses. They decide what is recompiled and what is rerun."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

IMPORT_ROOT = Path(__file__).resolve().parents[2]


def _module_file(module: str) -> Path | None:
    base = IMPORT_ROOT.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


def module_digest(*modules: str) -> str:
    """SHA-256 of these modules of ours and of every other that they import, however indirectly."""
    return files_digest(imported_files([path for module in modules if (path := _module_file(module))]))


def files_digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def imported_files(files: list[Path]) -> set[Path]:
    """`files`, and the modules of ours that they import, however indirectly."""
    found, waiting = set(), list(files)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            names = (name for name in _imports(path, path.read_bytes()) if name.startswith("driftstudy"))
            waiting += [imported for name in names if (imported := _module_file(name))]
    return found


@cache
def _imports(path: Path, source: bytes) -> tuple[str, ...]:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # Importing the file reports this better than a digest could.
        return ()
    return tuple(_imported_names(tree, path.relative_to(IMPORT_ROOT).parts[:-1]))


def _imported_names(node: ast.AST, package: tuple[str, ...]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parents = package[: len(package) + 1 - node.level] if node.level else ()
        parts = [*parents, *filter(None, [node.module])]
        if parts:
            yield ".".join(parts)
        yield from (".".join([*parts, alias.name]) for alias in node.names)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child, package)
