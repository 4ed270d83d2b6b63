"""A Snakemake logger plugin, which shows progress and failures in place of the log of every job."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from snakemake.jobs import GroupJob
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from driftstudy.cli.console import progress_bar

NAME = "driftstudy"
_MOST_FAILURES_LISTED = 10
_INTERRUPTED = "Interrupted. Finished runs are kept; run the same command again to go on."

interrupted = threading.Event()


def register() -> None:
    registry = LoggerPluginRegistry()
    registry.register_plugin(registry.module_prefix + NAME, sys.modules[__name__])


@contextmanager
def noting_ctrl_c() -> Iterator[None]:
    """Snakemake reports the jobs that Ctrl-C ends as failures. This tells them apart, and says so once."""

    def note(*_: Any) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    interrupted.clear()
    previous = signal.getsignal(signal.SIGINT)
    if previous is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if interrupted.is_set():
            print(_INTERRUPTED, file=sys.stderr)
            sys.exit(128 + signal.SIGINT)


@cache
def _keep_reasons_of_groups() -> None:
    """Snakemake 9 is told why a cluster ended a group of jobs, but logs only that it failed."""
    log_error = GroupJob.log_error

    def log_with_reason(group: GroupJob, msg: str | None = None, *others: Any, **details: Any) -> None:
        log_error(group, msg, *others, reason=msg, **details)

    GroupJob.log_error = log_with_reason


class LogHandler(LogHandlerBase):
    """Remarks are held back. They are shown only where no job runs, since then they are the whole answer."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._remarks: list[str] = []
        self._errors: list[str] = []
        self._failures: dict[Any, str] = {}
        self._update: Callable[..., None] | None = None
        self._bar, self._tenths = ExitStack(), 0
        _keep_reasons_of_groups()

    @property
    def writes_to_stream(self) -> bool:
        return not self.common_settings.dryrun  # A dry run is for seeing Snakemake's own list of jobs.

    def emit(self, record: logging.LogRecord) -> None:
        if not self.writes_to_stream:
            return
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.RUN_INFO:
                self._progress(0, fields["stats"]["total"])
            case LogEvent.PROGRESS:
                self._progress(fields["done"], fields["total"])
            case LogEvent.JOB_ERROR if not fields.get("indent"):  # Else its group has been reported.
                self._failures[fields["jobid"]] = _failure(fields)
            case LogEvent.GROUP_ERROR:
                self._failures |= {job["jobid"]: _group_failure(fields) for job in fields["job_error_info"]}
            case LogEvent.JOB_FINISHED:  # Perhaps on a retry.
                self._failures.pop(fields["job_id"], None)
            case None | LogEvent.ERROR:
                (self._errors if record.levelno >= logging.WARNING else self._remarks).append(self.format(record))

    def close(self) -> None:
        self._bar.close()
        failures = list(dict.fromkeys(self._failures.values()))
        if interrupted.is_set():
            lines = []
        elif failures:
            lines = [f"{len(self._failures)} job(s) failed. The others' results are kept."]
            lines += [*failures[:_MOST_FAILURES_LISTED], "Snakemake's full log is in .snakemake/log."]
        else:
            lines = [*([] if self._update else self._remarks), *self._errors]
        self._remarks, self._errors, self._failures = [], [], {}
        sys.stderr.writelines(f"{line}\n" for line in lines if line)
        super().close()

    def _progress(self, done: int, total: int) -> None:
        self._update = self._update or self._bar.enter_context(progress_bar("Jobs", total))
        self._update(completed=done, total=total)
        if done == total:
            self._bar.close()
        tenths = 10 * done // total
        if not sys.stderr.isatty() and self._tenths < tenths:
            self._tenths = tenths
            print(f"{done} of {total} jobs done", file=sys.stderr, flush=True)


def _failure(job: dict[str, Any]) -> str:
    """A cluster adds its reason, such as a time limit, and its own log."""
    return f"  {job['rule_name']}: {job['rule_msg'] or 'failed'} (see {', '.join(job['log'])})"


def _group_failure(group: dict[str, Any]) -> str:
    rules = " and ".join(dict.fromkeys(job["rule_name"] for job in group["job_error_info"]))
    logs = group["aux_logs"] or [log for job in group["job_error_info"] for log in job["log"]]
    return _failure({"rule_name": f"A group of {rules} jobs", "rule_msg": group.get("reason"), "log": logs})
