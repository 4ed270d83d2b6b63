"""Running users' code in a child process, so that one that is killed or just exits can still be named."""

import mmap
import os
import signal
import sys
from collections.abc import Callable

_activity = mmap.mmap(-1, 1024)  # Shared with the child, which says here what it is doing.


def announce(activity: str) -> None:
    """What to blame if the process dies now, as the subject of a sentence."""
    _activity[:] = activity.encode(errors="replace")[: len(_activity)].ljust(len(_activity), b"\0")


def supervise(work: Callable[[], None], subject: str, status: int, advice: str = "") -> None:
    """Runs `work` in a fork, and returns only there. Call it before any thread starts.

    The parent ends as the child did or, if the child never finished, with a message and `status`.
    """
    global _activity
    _activity = mmap.mmap(-1, len(_activity))  # Other forks of this process's parent share the one that it had.
    announce(subject)
    if not (child := os.fork()):
        try:
            return work()
        finally:
            announce("")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child too.
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if activity := _activity[:].rstrip(b"\0").decode(errors="ignore"):
        print(f"Error: {activity} {_ending(code)}{advice}", file=sys.stderr, flush=True)
        sys.exit(status)
    sys.exit(code if code >= 0 else 128 - code)


def _ending(code: int) -> str:
    if code >= 0:
        return f"ended the process, with status {code}, before its work was done."
    cause = " That often means that memory ran out." if -code == signal.SIGKILL else ""
    return f"was killed by {signal.Signals(-code).name} ({signal.strsignal(-code)}).{cause}"
