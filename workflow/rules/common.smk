from pathlib import Path

from driftstudy.reporting.layout import ANALYSIS_FILES, RECORD_FILES
from driftstudy.study.startup import start

ONLY_LOOKING = workflow.output_settings.dryrun or not workflow.check_envvars  # Only --lint skips that check.
PLAN = start(
    config,
    files=[] if workflow.modifier.skip_configfile else workflow.overwrite_configfiles,
    overrides=workflow.config_settings.config,
    mode="job" if not workflow.is_main_process else "dry run" if ONLY_LOOKING else "run",
)
ENVIRONMENT = str(Path(str(workflow.current_basedir)).parents[1] / "envs" / "driftstudy.yaml")
COMMAND = 'python -P "$DRIFTSTUDY_JOB" {output.job:q} {log:q} {input:q} <<< {params.job:q}'


wildcard_constraints:
    job=r"[A-Za-z0-9_.-]+",


def results(*names):
    return [str(PLAN.folder / name) for name in names]


def work(kind):
    """A job's digest is in its output's name, so nothing stale passes for current, with or without metadata."""
    return str(PLAN.folder / "work" / kind / "{job}.npz")


def log_of(kind, name="{job}"):
    return str(PLAN.folder / "logs" / kind / f"{name}.log")


def inputs_of(kind):
    return lambda wildcards: PLAN.inputs(PLAN.jobs[kind, wildcards.job])


def text_of(kind):
    return lambda wildcards: PLAN.jobs[kind, wildcards.job].text


def stamp(kind):
    return PLAN.output(PLAN.stages[kind])


def stage_inputs(kind):
    return PLAN.inputs(PLAN.stages[kind])


def stage_text(kind):
    return lambda wildcards: PLAN.stages[kind].text


def growing(amount):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def runtime_of(kind):
    return lambda wildcards, attempt: PLAN.jobs[kind, wildcards.job].minutes * 2 ** (attempt - 1)


def closing_message():
    source = " from archived scores" if PLAN.study.from_archive else ""
    omitted = "".join(f"\nOmitted {stream['name']}: {stream['reason']}." for stream in PLAN.omitted)
    start = ": start with report.html or paper.pdf" if Path(stamp("report")).exists() else ""
    return f"Results{source} are in {PLAN.folder}{start}.{omitted}"
