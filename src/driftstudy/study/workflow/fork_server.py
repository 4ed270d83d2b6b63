"""Most jobs take longer to import their libraries than to do their work. So a server imports them once, and forks.

A job still has a process of its own, and no server ever loads a user's learner. A job that finds no server, as on a
cluster's node, in a conda environment or with several threads, does its own importing.
"""

import atexit
import gc
import importlib
import marshal
import os
import select
import signal
import socket
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# What a server imports goes into its jobs' fingerprints. So each serves one kind of work, and imports only that.
_IMPORTS = {
    "streams": (
        "driftstudy.study.workflow.jobs",
        "driftstudy.streams.loading",
        "driftstudy.streams.generators.registry",
    ),
    "learners": ("driftstudy.study.workflow.jobs", "driftstudy.study.execution"),
    "stages": ("driftstudy.study.workflow.stages", "driftstudy.reporting.results", "scipy.special"),
}
_SERVER_OF = {
    **dict.fromkeys(("stream", "regions", "severity", "drift"), "streams"),
    **dict.fromkeys(("tune", "run", "score"), "learners"),
    **dict.fromkeys(("collect", "restore", "rank", "tables", "figures", "paper", "report"), "stages"),
}
_FOLDER = "DRIFTSTUDY_SERVERS"  # The variable that tells jobs where the sockets are.
# As Snakemake sets them for a job of one thread. Libraries read them as they are imported.
_ONE_THREAD = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
}
_STANDARD_FILES = (0, 1, 2)


def start_servers() -> None:
    """They last as long as this process, and import nothing before their first job."""
    import subprocess
    import tempfile

    if sys.platform != "linux":  # macOS's libraries do not survive a fork.
        return
    with suppress(OSError):
        folder = tempfile.TemporaryDirectory(prefix="driftstudy-")  # Only this user can enter it.
        atexit.register(folder.cleanup)
        os.environ[_FOLDER] = folder.name
        environment = os.environ | _ONE_THREAD
        for name in _IMPORTS:
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(_address(name, environment))
                listener.listen(socket.SOMAXCONN)
                server = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        Path(__file__).with_name("launch.py"),
                        "--serve",
                        name,
                        str(listener.fileno()),
                    ],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # If an import fails, the job repeats it and says why.
                    pass_fds=[listener.fileno()],
                    env=environment,
                )
            atexit.register(server.communicate)


def hand_over(output: Path, log: Path) -> int | None:
    """Has a server run the job, and returns its exit status. None if no server took it."""
    name = _SERVER_OF.get(output.parent.name)
    if not name or _FOLDER not in os.environ:
        return None
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
        try:
            connection.connect(_address(name, dict(os.environ)))
            socket.send_fds(connection, [b"\0"], _STANDARD_FILES)
            connection.sendall(marshal.dumps((str(Path.cwd()), dict(os.environ), str(output), str(log))))
            connection.shutdown(socket.SHUT_WR)
            job = int(replies.readline())
        except (OSError, ValueError):
            return None
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the job too.
        signal.signal(signal.SIGTERM, lambda *_: os.kill(job, signal.SIGTERM))
        return int(replies.readline() or 1)


def serve(name: str, listener: socket.socket, run: Callable[[Path, Path], None]) -> None:
    """Like `supervise`, it returns only in a fork that has done its work. The server ends when its input does."""
    prepared = False
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        if not prepared:
            _prepare(name)
            prepared = True
        connection = listener.accept()[0]
        if not os.fork():
            listener.close()
            return _run_for(connection, run)
        connection.close()
        _reap(os.WNOHANG)
    _reap(0)
    os._exit(0)  # Taking the libraries apart would only cost time.


def _address(name: str, environment: dict[str, str]) -> str:
    """A job looks elsewhere if its imports would differ from the server's, or if a cluster's scheduler started it."""
    setting = [sys.prefix, os.getpgrp(), *map(environment.get, ("PYTHONPATH", "LD_LIBRARY_PATH", *_ONE_THREAD))]
    return f"{environment[_FOLDER]}/{name}-{zlib.crc32(repr(setting).encode()):x}"


def _prepare(name: str) -> None:
    from driftstudy.study.workflow.fingerprint import note_versions

    for module in _IMPORTS[name]:
        importlib.import_module(module)
    if name == "learners":
        from driftstudy.base.compiled import load_compiler
        from driftstudy.study.workflow.jobs import code_that_runs_learners

        load_compiler()
        code_that_runs_learners()  # It parses each file once in a process.
    note_versions()
    gc.freeze()  # A search for garbage would copy the pages that a fork shares.


def _run_for(connection: socket.socket, run: Callable[[Path, Path], None]) -> None:
    """This process takes the place of the one that Snakemake started."""
    files = socket.recv_fds(connection, 1, len(_STANDARD_FILES))[1]
    for received, standard in zip(files, _STANDARD_FILES, strict=True):
        os.dup2(received, standard)
        os.close(received)
    with connection.makefile("rb") as request:
        folder, environment, output, log = marshal.loads(request.read())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if random := sys.modules.get("numpy.random"):
        random.seed()  # Or every job's unseeded numbers would be the same.
    supervisor = os.getpid()
    os.register_at_fork(after_in_child=connection.close)
    connection.sendall(b"%d\n" % supervisor)
    try:
        run(Path(output), Path(log))
    except SystemExit as stop:
        if os.getpid() != supervisor:
            raise
        with suppress(OSError):
            connection.sendall(f"{stop.code}\n".encode())
        os._exit(0)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass
