"""The decorators for compiled code.

numba checks only a function's own file before it reuses cached machine code, so an edit to a kernel that it calls
would go unnoticed. Here each module caches in a folder named by the digest of all the source that it uses.
"""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import infer_global

from driftstudy.base.files import cache_folder
from driftstudy.base.import_digests import module_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_OPTIONS["no_cfunc_wrapper"] = True  # No kernel is passed as a value, and this saves compiling.

unsigned: Any = np.uint64  # Around an index in a hot loop, it saves the test for counting from the end.


def kernel(function: Function) -> Function:
    """A function for compiled code to call; called from Python, it runs as plain Python.

    It may not create arrays. In return it does no reference counting, which would cost more than a small kernel's work.
    """
    return _for_compiled_callers(function, forceinline=False)


def hot_kernel(function: Function) -> Function:
    """A kernel whose machine code is copied into its callers, where passing a model's arrays outweighs its work."""
    return _for_compiled_callers(function, forceinline=True)


def inlined(function: Function) -> Function:
    """A kernel whose source is copied into its callers. With one caller, that saves compiling its callees again."""
    options: dict[str, Any] = {"inline": "always", **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    """A function for Python to call. It and its kernels are compiled on first use, and cached on disk."""
    return _for_python(function)


def compiled_kernel(function: Function) -> Function:
    """One that, like a kernel, creates and returns no array. Where a model has many, it compiles far sooner."""
    return _for_python(function, _nrt=False)


def load_compiler() -> None:
    """Imports the half of numba that it would otherwise import in the first compiled call."""
    cpu_target.target_context.refresh()


def _for_python(function: Function, **options: Any) -> Function:
    settings: Any = numba.config
    folder = _kernel_folder(function.__module__)
    before, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        dispatcher: Any = numba.njit(cache=True, **_OPTIONS, **options)(function)
    finally:
        settings.CACHE_DIR = before
    dispatcher.compile = _in_turn(folder / f"{function.__name__}.lock")(dispatcher.compile)
    return cast(Function, dispatcher)


@contextmanager
def _in_turn(lock: Path) -> Iterator[None]:
    """Of the processes that need a function at once, one compiles it, and the others then find it in the cache."""
    with global_compiler_lock, ExitStack() as held:  # Threads take numba's lock first, and so cannot deadlock.
        with suppress(OSError):  # Where files cannot be locked, each compiles for itself.
            fcntl.lockf(held.enter_context(lock.open("w")), fcntl.LOCK_EX)
        yield


def _for_compiled_callers(function: Function, forceinline: bool) -> Function:
    """Like numba's `register_jitable`, which would compile the function again for each kind of caller."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    dispatcher = numba.njit(forceinline=forceinline, **options)(function)
    function.__dict__["dispatcher"] = dispatcher  # numba's own reference is weak.
    infer_global(function, numba.typeof(dispatcher))
    return function


@cache
def _kernel_folder(module: str) -> Path:
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "kernels")
    folder = root / _machine() / module_digest(module)[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # numba would fall back on a folder that no digest protects.
        return Path(_private_folder().name) / folder.name
    return folder


@cache
def _machine() -> str:
    """Unlike processors with one home folder must not share machine code, nor must checked and unchecked code."""
    settings: Any = numba.config
    features = f"{llvm.get_host_cpu_features().flatten()} {settings.BOUNDSCHECK}"
    return f"{llvm.get_host_cpu_name()}-{hashlib.sha256(features.encode()).hexdigest()[:8]}"


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="driftstudy-kernels-")
