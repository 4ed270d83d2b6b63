"""Other libraries' classifiers as learners. Each library's adapter is imported only when it is needed."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.user_code import load_object

_MODULES = {"RiverAdapter": "river", "ScikitAdapter": "scikit", "MoaAdapter": "moa"}


def adapter_for(model: Any) -> Any:
    """The adapter that drives a class or an object, by the methods that it has; None if there is none."""
    if hasattr(model, "learn"):
        return None
    for name, methods in (
        ("RiverAdapter", ("learn_one", "predict_one")),
        ("ScikitAdapter", ("fit", "predict")),
        ("MoaAdapter", ("train", "predict", "from_params")),
    ):
        if all(hasattr(model, method) for method in methods):
            return __getattr__(name)
    return None


def __getattr__(name: str) -> Any:
    """Learners pickled by version 0.1 look for their adapter here."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


# Java's heap gets a share of what Python leaves of a job's memory, as Java needs some beyond its heap.
_PYTHON_MB, _HEAP_SHARE, _SMALLEST_HEAP_MB = 500, 0.7, 128


def load_from_capymoa(target: str) -> Any:
    _start_java()
    try:
        return load_object(target)
    except ImportError as error:  # Its neural networks are imported on first use, and need PyTorch.
        raise UserError(f"Cannot load {target}: {' '.join(str(error).splitlines())}") from error


def _start_java() -> None:
    """Importing CapyMOA does that. Left alone, it lets Java take 8 GB, whatever the job has asked for."""
    job_mb = os.environ.get("DRIFTSTUDY_MEM_MB", "")
    if job_mb.isdecimal():
        heap_mb = max(round(_HEAP_SHARE * (int(job_mb) - _PYTHON_MB)), _SMALLEST_HEAP_MB)
        os.environ.setdefault("CAPYMOA_JVM_ARGS", f"-Xmx{heap_mb}m -Xss10M")
    search_path = sys.path[:]
    # A user's folder named moa would be imported in place of the Java package.
    sys.path[:] = [folder for folder in search_path if not Path(folder, "moa").is_dir()]
    try:
        import_module("capymoa")
    except ModuleNotFoundError as error:
        raise UserError(
            f"CapyMOA's methods need the extra `moa` ({error}). Run pip install '.[moa]' in driftstudy's folder, "
            "and install Java."
        ) from error
    except Exception as error:
        raise UserError(
            f"CapyMOA cannot start Java ({error}). Install a Java runtime, such as Debian's default-jre-headless or "
            "conda-forge's openjdk, and put `java` on the PATH or set JAVA_HOME."
        ) from error
    finally:
        sys.path[:] = search_path
