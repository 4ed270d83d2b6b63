"""A study's jobs, each named so that an output that exists is current.

Each kind of job has a rule, and a function in `jobs` or `stages`. It holds all that the function is told.
"""

import hashlib
import json
import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar, TypedDict, TypeVar, cast

from driftstudy.base.array_files import DAMAGED, stored_facts
from driftstudy.base.files import atomic
from driftstudy.reporting.layout import ANALYSIS_FILES
from driftstudy.study.specs import Bundle, MethodSpec, MetricSpec, Search, StreamSpec
from driftstudy.study.workflow.fingerprint import Fingerprint, fingerprint_of
from driftstudy.study.workflow.run_store import RunStore

_USUAL_MEM_MB, _JAVA_MEM_MB = 1000, 3000


@dataclass(eq=False, kw_only=True)
class Job:
    """Its fields are its identity, and the jobs among them are its inputs. Its output is LABEL-DIGEST.npz.

    Attributes:
        label: The stream, or METHOD_on_STREAM, as part of a file's name.
        data: The files that it reads, other than code and its inputs.
        environment: The digest of the conda environment that it runs in, or "" for the workflow's own interpreter.
        digest: Of its identity, and then a number that tells apart outputs of other code or data. The plan sets it.
    """

    kind: ClassVar[str]
    label: str
    data: tuple[str, ...] = ()
    environment: str = ""
    digest: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        return f"{self.label}-{self.digest}"

    @property
    def inputs(self) -> Iterator["Job"]:
        for value in vars(self).values():
            items = value if isinstance(value, tuple) else [value]
            yield from (item for item in items if isinstance(item, Job))

    def output(self, folder: Path) -> Path:
        return folder / "work" / self.kind / f"{self.name}.npz"


@dataclass(eq=False, kw_only=True)
class StreamJob(Job):
    kind = "stream"
    spec: StreamSpec
    seed: int
    replicates: int


@dataclass(eq=False, kw_only=True)
class RegionsJob(Job):
    kind = "regions"
    stream: StreamJob
    replicates: int


@dataclass(eq=False, kw_only=True)
class SeverityJob(Job):
    kind = "severity"
    spec: StreamSpec
    seed: int


@dataclass(eq=False, kw_only=True)
class DriftJob(Job):
    kind = "drift"
    stream: StreamJob


@dataclass(frozen=True)
class Needs:
    """What a method asks of a cluster, and the file of its own conda environment. They name no output."""

    minutes: int
    mem_mb: int | None
    other_resources: Mapping[str, int | str]
    conda: str | None


@dataclass(eq=False, kw_only=True)
class LearnerJob(Job):
    """A job that runs a learner, and keeps the runs in a run store of its own."""

    stream: StreamJob
    needs: Needs = field(compare=False)

    @property
    def method(self) -> MethodSpec:
        raise NotImplementedError

    @property
    def store_identity(self) -> Any:
        """What tells its store from the others. It leaves out the labellings and replicates, so that those can grow."""
        raise NotImplementedError

    @property
    def mem_mb(self) -> int:
        """The memory to ask of a cluster."""
        uses_java = "capymoa." in json.dumps([self.method.target, self.method.params])
        return self.needs.mem_mb or (_JAVA_MEM_MB if uses_java else _USUAL_MEM_MB)

    @property
    def own_files(self) -> list[str]:
        """The user's file that holds the learner, if there is one, and the files that the method declares."""
        source = self.method.target.rpartition(":")[0]
        return [source, *self.data] if source.endswith(".py") else list(self.data)

    def store(self, folder: Path) -> Path:
        return folder / "runs" / f"{self.label}-{_digest([self.kind, self.store_identity])}.zip"


@dataclass(eq=False, kw_only=True)
class TuneJob(LearnerJob):
    kind = "tune"
    search: Search

    @property
    def method(self) -> MethodSpec:
        return self.search.method

    @property
    def store_identity(self) -> Any:
        stream, method = self.search.stream, self.method
        return stream.name, stream.is_random and stream.recipe, method.name, method.params, method.batch


@dataclass(eq=False, kw_only=True)
class RunJob(LearnerJob):
    """`unswept` is the method's own job, whose runs a sweep of its decision rule takes over."""

    kind = "run"
    bundle: Bundle
    regions: RegionsJob | None
    tune: TuneJob | None
    unswept: "RunJob | None"

    @property
    def method(self) -> MethodSpec:
        return self.bundle.method

    @property
    def store_identity(self) -> Any:
        return self.bundle.stream.name, self.method.name, self.bundle.sweep and self.bundle.sweep.name


@dataclass(eq=False, kw_only=True)
class ScoreJob(Job):
    """`sample_steps` is None where no figure draws the stream's rows, and else holds the steps that figures name."""

    kind = "score"
    stream: StreamJob
    runs: tuple[RunJob, ...]
    own_metrics: tuple[MetricSpec, ...]
    fading: float
    sample_steps: list[int] | None


class Settings(TypedDict):
    """What `Results` takes. The study is plain data here, so that no other job has to import its schema."""

    study: dict[str, Any]
    method_titles: dict[str, str]
    published: dict[str, dict[str, str]]


@dataclass(eq=False, kw_only=True)
class Stage(Job):
    """A job after scoring, of which a study has one of each kind.

    Attributes:
        files: What it writes to the results folder. Their names are fixed, so its own output vouches for them.
        sources: The stages whose files it reads.
    """

    settings: Settings
    files: tuple[str, ...] = ()
    sources: tuple["Stage", ...] = ()


@dataclass(eq=False, kw_only=True)
class CollectJob(Stage):
    """`rivals` is the archive that the study is against."""

    kind = "collect"
    scores: tuple[ScoreJob, ...]
    tuning: tuple[TuneJob, ...]
    severity: tuple[SeverityJob, ...]
    drift: tuple[DriftJob, ...]
    omitted: Mapping[str, Mapping[str, Any]]
    omitted_methods: Mapping[str, str]
    rivals: str | None
    study_file: str


@dataclass(eq=False, kw_only=True)
class RestoreJob(Stage):
    kind = "restore"
    archive: str


@dataclass(eq=False, kw_only=True)
class RankJob(Stage):
    kind = "rank"
    files: tuple[str, ...] = ANALYSIS_FILES


@dataclass(eq=False, kw_only=True)
class TablesJob(Stage):
    kind = "tables"
    files: tuple[str, ...] = ("tables",)


@dataclass(eq=False, kw_only=True)
class FiguresJob(Stage):
    kind = "figures"
    files: tuple[str, ...] = ("figures",)


@dataclass(eq=False, kw_only=True)
class PaperJob(Stage):
    kind = "paper"
    files: tuple[str, ...] = ("paper.pdf", "paper.tex", "references.bib")


@dataclass(eq=False, kw_only=True)
class ReportJob(Stage):
    kind = "report"
    files: tuple[str, ...] = ("report.html",)


@dataclass(eq=False, kw_only=True)
class ArchiveJob(Stage):
    kind = "archive"
    archive: str
    refusal: str


@dataclass(eq=False, kw_only=True)
class BundleJob(Stage):
    kind = "bundle"
    files: tuple[str, ...] = ("bundle.zip",)
    study_file: str | None
    with_data: bool


AnyJob = TypeVar("AnyJob", bound=Job)


class Plan:
    """It is stored as the workflow starts, and jobs and cluster nodes read that copy, whatever is edited meanwhile.

    Attributes:
        jobs: By digest.
        pending: The jobs whose outputs are to be made.
        remarks: What the user is told at the end.
        planned: The state of the code and data before any job started.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.planned = folder, Fingerprint()
        self.jobs: dict[str, Job] = {}
        self.pending: set[Job] = set()
        self.stages: dict[str, Stage] = {}
        self.remarks: list[str] = []
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for path in folder.glob("work/*/[!.]*.npz"):
            identity, _, number = digest_in(path).partition("-")
            if number.isdecimal():
                self._numbers[identity].append(int(number))

    def add(self, job: AnyJob) -> AnyJob:
        """Gives the job the number of its latest output that is still current, or else a new one."""
        identity = _digest([job.kind, _identity(job)])
        taken = sorted(self._numbers.get(identity, []), reverse=True)
        for number in taken:
            job.digest = f"{identity}-{number}"
            if job.digest in self.jobs or self._is_current(job):
                is_current = True
                break
        else:
            job.digest, is_current = f"{identity}-{max(taken, default=-1) + 1}", False
        if job.digest in self.jobs:
            return cast(AnyJob, self.jobs[job.digest])
        self.jobs[job.digest] = job
        if not is_current or not self.pending.isdisjoint(job.inputs):
            self.pending.add(job)
        if isinstance(job, Stage):
            self.stages[job.kind] = job
        return job

    @property
    def record(self) -> Stage:
        """The stage that writes scores.csv."""
        return self.stages.get("collect") or self.stages["restore"]

    def all_of(self, kind: type[AnyJob]) -> list[AnyJob]:
        return [job for job in self.jobs.values() if isinstance(job, kind)]

    def pending_of(self, kind: type[AnyJob]) -> list[AnyJob]:
        return [job for job in self.all_of(kind) if job in self.pending]

    def stages_after(self, stage: Stage) -> Iterator[Stage]:
        for later in self.stages.values():
            if stage in later.sources:
                yield later
                yield from self.stages_after(later)

    def with_other_resources(self, kind: str) -> dict[str, list[LearnerJob]]:
        """The jobs of that kind whose method asks for more than time and memory, by the method's name."""
        jobs = defaultdict(list)
        for job in self.all_of(LearnerJob):
            if job.kind == kind and job.needs.other_resources:
                jobs[job.method.name].append(job)
        return jobs

    def save(self) -> None:
        with atomic(plan_file(self.folder)) as temporary:
            temporary.write_bytes(pickle.dumps(self))

    def _is_current(self, job: Job) -> bool:
        output = job.output(self.folder)
        try:
            if any(fingerprint_of(output).changes()):
                return False
            if not isinstance(job, LearnerJob):
                return True
            with RunStore(job.store(self.folder)) as store:
                return store.runs().issuperset(stored_facts(output)["entries"])
        except DAMAGED:
            return False


def plan_file(folder: Path) -> Path:
    return folder / "work" / "plan.pickle"


def load_plan(folder: Path) -> Plan:
    plan: Plan = pickle.loads(plan_file(folder).read_bytes())
    return plan


def digest_in(output: Path) -> str:
    """The digest of the job that a file is named after."""
    return "-".join(output.stem.split("-")[-2:])


def _identity(spec: Any) -> dict[str, Any]:
    return {part.name: getattr(spec, part.name) for part in fields(spec) if part.compare}


def _digest(identity: Any) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Job):
            return value.digest
        return _identity(value) if is_dataclass(value) else repr(value)

    return hashlib.sha256(json.dumps(identity, sort_keys=True, default=plain).encode()).hexdigest()[:12]
