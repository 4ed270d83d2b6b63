"""The decorators for compiled code.

numba checks only a function's own file before it reuses cached machine code, so an edit to a kernel that it calls
would go unnoticed. Here each module caches in a folder named by the digest of all the source that it uses.
"""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from driftstudy.base.files import cache_folder
from driftstudy.base.sources import module_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """A function for compiled code to call; called from Python, it runs as plain Python.

    It may not create arrays. In return it does no reference counting, which would cost more than a small kernel's work.
    """
    register_jitable(_nrt=False, **_OPTIONS)(function)
    return function


def hot_kernel(function: Function) -> Function:
    """A kernel whose machine code is copied into its callers, where passing a model's arrays outweighs its work."""
    register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)
    return function


def inlined(function: Function) -> Function:
    """A kernel whose source is copied into its callers. With one caller, that saves compiling its callees again."""
    register_jitable(inline="always", **_OPTIONS)(function)
    return function


def compiled(function: Function) -> Function:
    """A function for Python to call. It and its kernels are compiled on first use, and cached on disk."""
    settings: Any = numba.config
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(_kernel_folder(function.__module__))
    try:
        options: dict[str, Any] = {"cache": True, "no_cfunc_wrapper": True, **_OPTIONS}
        dispatcher: Any = numba.njit(**options)(function)
    finally:
        settings.CACHE_DIR = before
    return cast(Function, dispatcher)


@cache
def _kernel_folder(module: str) -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")
    folder = root / module_digest(module)[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # numba would fall back on a folder that no digest protects.
        return Path(_private_folder().name) / folder.name
    return folder


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="driftstudy-kernels-")
