import re

from snakemake.settings.types import DeploymentMethod

from driftstudy.study.workflow.fork_server import start_servers
from driftstudy.study.workflow.plan import StreamJob, plan_file
from driftstudy.study.workflow.planning import file_label
from driftstudy.study.workflow.startup import closing_message, start

# The settings are those of Snakemake's API. Its one internal is `modifier`, which tells of use as a module.
PLAN, RESULTS = start(
    config,
    files=[] if workflow.modifier.skip_configfile else workflow.config_settings.configfiles,
    overrides=workflow.config_settings.config,
    dry_run=workflow.output_settings.dryrun,
    on_node=workflow.workflow_settings.exec_mode.name != "DEFAULT",
    in_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    prefixed=workflow.modifier.path_modifier.replace_prefix,
)
WORK, LOGS = RESULTS / "work", RESULTS / "logs"
DIGEST = r"[0-9a-f]{12}-\d+"


# A digest stands for a job's settings, code and data. So nothing stale passes for current, with or without metadata.
wildcard_constraints:
    digest=DIGEST,
    method=r"[\w.-]+",
    stream="|".join(re.escape(job.label) for job in PLAN.all_of(StreamJob)) or r"[\w.-]+",


def job_of(wildcards):
    return PLAN.jobs[wildcards.digest]


def output_of(*jobs):
    return [str(job.output(RESULTS)) for job in jobs if job]


def planned(name):
    """The outputs that a job reads, of the jobs that the plan gives it under that name."""

    def outputs(wildcards):
        jobs = getattr(job_of(wildcards), name)
        return output_of(*jobs) if isinstance(jobs, tuple) else output_of(jobs)

    return outputs


def users_files(paths):
    """As they are, without a module's prefix. Snakemake would take a name with { or < for a pattern."""
    return [local(path) for path in paths if not re.search("[{<]", path)]


def data_files(wildcards):
    return users_files(job_of(wildcards).data)


def learner_files(wildcards):
    return users_files(job_of(wildcards).own_files)


def files_of(kind, besides=None):
    return [RESULTS / name for name in PLAN.stages[kind].files if name != besides]


def stamp_of(kind):
    """The files of a stage after scoring have fixed names, so this output carries its digest."""
    return PLAN.stages[kind].output(RESULTS)


def study_for(kind):
    """The stored plan, which is newer than the files of a stage that is out of date, and so has it run."""
    if not plan_file(PLAN.folder).exists():
        return []
    path = str(plan_file(RESULTS))
    return path if PLAN.stages[kind] in PLAN.pending else ancient(path)


def doubled(amount, attempt):
    return amount * 2 ** (attempt - 1)


def growing(amount):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: doubled(amount, attempt)


def method_threads(wildcards):
    return job_of(wildcards).method.threads


def method_environment(wildcards):
    return job_of(wildcards).needs.conda or "../../envs/driftstudy.yaml"


def learner_rules(kind):
    """The name, the digests and the resources of each rule of that kind.

    A resource that a rule names loses its default for all the rule's jobs. So a method that asks for more than time and
    memory gets a rule of its own, such as run_NAME.
    """
    usual = {
        # The Slurm profile limits cpus_per_task to 1, so a method with more threads leaves it to `threads`.
        "cpus_per_task": lambda wildcards: 1 if method_threads(wildcards) == 1 else None,
        "mem_mb": lambda wildcards, attempt: doubled(job_of(wildcards).mem_mb, attempt),
        "runtime": lambda wildcards, attempt: doubled(job_of(wildcards).needs.minutes, attempt),
    }
    others = []
    for method, jobs in PLAN.with_other_resources(kind).items():
        digests = "|".join(job.digest for job in jobs)
        others.append(f"(?!{digests})")
        yield f"{kind}_{file_label(method)}", digests, usual | jobs[0].needs.other_resources
    yield kind, "".join(others) + DIGEST, usual
