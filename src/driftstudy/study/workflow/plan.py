"""A study's jobs, each named so that an output that exists is current."""

import hashlib
import json
import pickle
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from driftstudy.base.files import atomic, slug
from driftstudy.reporting.layout import ANALYSIS_FILES
from driftstudy.study.specs import Bundle, MetricSpec, Search, StreamSpec
from driftstudy.study.workflow.fingerprint import Fingerprint


@dataclass(eq=False, kw_only=True)
class Job:
    """Its own fields, the jobs among them being its inputs, are its identity. The plan gives it its `name`.

    Attributes:
        data: The files that it reads, other than code and its inputs.
        files: What it writes to the results folder under a fixed name.
        minutes: The time to ask of a cluster.
    """

    kind: ClassVar[str]
    label: str
    data: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    minutes: int = field(default=10, compare=False)
    name: str = field(default="", compare=False)

    @property
    def inputs(self) -> Iterator["Job"]:
        for value in vars(self).values():
            yield from (item for item in (value if isinstance(value, tuple) else [value]) if isinstance(item, Job))

    @property
    def stem(self) -> str:
        return _stem(self.label, _identity(self))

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


@dataclass(eq=False, kw_only=True)
class LearnerJob(Job):
    """A job that runs a learner, and keeps the runs on a store of its own."""

    stream: StreamJob

    @property
    def store_identity(self) -> Any:
        """What tells its store from the others. It leaves out the labellings and replicates, so that those can grow."""
        raise NotImplementedError

    def store(self, folder: Path) -> Path:
        return folder / "runs" / f"{_stem(self.label, [self.kind, self.store_identity])}.zip"


@dataclass(eq=False, kw_only=True)
class TuneJob(LearnerJob):
    kind = "tune"
    search: Search

    @property
    def store_identity(self) -> Any:
        stream, method = self.search.stream, self.search.method
        return stream.name, stream.is_random and stream.recipe, method.name, method.params, method.batch


@dataclass(eq=False, kw_only=True)
class RunJob(LearnerJob):
    """`lender` is the method's own job, whose runs a sweep of its decision rule takes over."""

    kind = "run"
    bundle: Bundle
    lender: "RunJob | None"
    regions: RegionsJob | None
    tune: TuneJob | None

    @property
    def store_identity(self) -> Any:
        return self.bundle.stream.name, self.bundle.method.name, self.bundle.sweep and self.bundle.sweep.name


@dataclass(eq=False, kw_only=True)
class ScoreJob(Job):
    """`sample_steps` is None where no figure draws the stream's rows, and else holds the steps that figures name."""

    kind = "score"
    stream: StreamJob
    runs: tuple[RunJob, ...]
    own_metrics: tuple[MetricSpec, ...]
    fading: float
    sample_steps: list[int] | None


@dataclass(eq=False, kw_only=True)
class Stage(Job):
    """A job after scoring, of which a study has one of each kind. `settings` are what `Results` takes."""

    settings: dict[str, Any]


@dataclass(eq=False, kw_only=True)
class CollectJob(Stage):
    kind = "collect"
    scores: tuple[ScoreJob, ...]
    tuning: tuple[TuneJob, ...]
    severity: tuple[SeverityJob, ...]
    drift: tuple[DriftJob, ...]
    omitted: Mapping[str, Mapping[str, Any]]
    omitted_methods: Mapping[str, str]
    study_file: str


@dataclass(eq=False, kw_only=True)
class RestoreJob(Stage):
    kind = "restore"
    archive: str


@dataclass(eq=False, kw_only=True)
class ArchiveJob(Stage):
    kind = "archive"
    record: Stage
    archive: str
    refusal: str


@dataclass(eq=False, kw_only=True)
class RankJob(Stage):
    kind = "rank"
    files: tuple[str, ...] = ANALYSIS_FILES
    record: Stage


@dataclass(eq=False, kw_only=True)
class TablesJob(Stage):
    kind = "tables"
    files: tuple[str, ...] = ("tables",)
    rank: RankJob


@dataclass(eq=False, kw_only=True)
class FiguresJob(Stage):
    kind = "figures"
    files: tuple[str, ...] = ("figures",)
    rank: RankJob


@dataclass(eq=False, kw_only=True)
class DocumentJob(Stage):
    tables: TablesJob
    figures: FiguresJob


@dataclass(eq=False, kw_only=True)
class PaperJob(DocumentJob):
    kind = "paper"
    files: tuple[str, ...] = ("paper.pdf",)


@dataclass(eq=False, kw_only=True)
class ReportJob(DocumentJob):
    kind = "report"
    files: tuple[str, ...] = ("report.html",)


def _identity(spec: Any) -> dict[str, Any]:
    return {part.name: getattr(spec, part.name) for part in fields(spec) if part.compare}


def _stem(label: str, identity: Any) -> str:
    def plain(value: Any) -> Any:
        return value.name if isinstance(value, Job) else _identity(value) if is_dataclass(value) else repr(value)

    digest = hashlib.sha256(json.dumps(identity, sort_keys=True, default=plain).encode()).hexdigest()
    return f"{slug(label.replace(' ', '_'))}-{digest[:12]}"


AnyJob = TypeVar("AnyJob", bound=Job)
_DEPENDENCE = "dependence.json"


class Plan:
    """It is stored as the workflow starts, and jobs and cluster nodes read that copy, whatever is edited meanwhile.

    Attributes:
        jobs: By kind, and then by name.
        pending: The jobs whose outputs are to be made.
        remarks: What the user is told at the end.
        planned: The state of the code and data before any job started.
    """

    def __init__(self, folder: Path, environment: str = "") -> None:
        self.folder, self.planned = folder, Fingerprint(environment=environment)
        self.jobs: dict[str, dict[str, Job]] = defaultdict(dict)
        self.pending: list[Job] = []
        self.stages: dict[str, Stage] = {}
        self.remarks: list[str] = []
        self._existing: dict[tuple[str, str], list[str]] = {}
        for path in sorted(folder.glob("work/*/*.npz")):
            self._existing.setdefault((path.parent.name, path.stem.rpartition("-")[0]), []).append(path.stem)

    def add(self, job: AnyJob) -> AnyJob:
        """Names the job STEM-N. N is that of an output whose fingerprint holds, or else the first that is free."""
        stem, folder = job.stem, self.folder / "work" / job.kind
        taken = self._existing.get((job.kind, stem), [])
        current = next((name for name in taken if self._is_current(job, folder / f"{name}.npz")), None)
        job.name = current or next(name for number in count() if (name := f"{stem}-{number}") not in taken)
        if job.name in self.jobs[job.kind]:
            return self.jobs[job.kind][job.name]  # type: ignore[return-value]
        self.jobs[job.kind][job.name] = job
        if not current or not set(self.pending).isdisjoint(job.inputs):
            self.pending.append(job)
        if isinstance(job, Stage):
            self.stages[job.kind] = job
        return job

    def pending_of(self, kind: type[AnyJob]) -> list[AnyJob]:
        return [job for job in self.pending if isinstance(job, kind)]

    def stages_after(self, stage: Job) -> Iterator[Stage]:
        for later in self.stages.values():
            if stage in later.inputs:
                yield later
                yield from self.stages_after(later)

    def save(self) -> None:
        with atomic(plan_file(self.folder)) as temporary:
            temporary.write_bytes(pickle.dumps(self))

    def _is_current(self, job: Job, output: Path) -> bool:
        if isinstance(job, LearnerJob) and not job.store(self.folder).exists():
            return False
        environment = self.planned.environment
        return not any(fingerprint_of(output).changes(environment, libraries=not environment))


def plan_file(folder: Path) -> Path:
    return folder / "work" / "plan.pickle"


def load_plan(folder: Path) -> Plan:
    plan: Plan = pickle.loads(plan_file(folder).read_bytes())
    return plan


def fingerprint_of(output: Path) -> Fingerprint:
    """That of the job which made `output`, and of every job before it."""
    with zipfile.ZipFile(output) as stored:
        return Fingerprint.parse(stored.read(_DEPENDENCE))


def attach_fingerprint(output: Path, fingerprint: Fingerprint) -> None:
    with zipfile.ZipFile(output, "a", zipfile.ZIP_DEFLATED) as stored:
        stored.writestr(_DEPENDENCE, fingerprint.text)
