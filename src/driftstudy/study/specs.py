"""The typed units of work, which the workflow, `evaluate`, `verify` and tuning share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from driftstudy.base.seeds import USER_DATA, Seeds, derive_seed
from driftstudy.base.user_code import locate
from driftstudy.evaluation.decisions import Rule
from driftstudy.metrics.base import Metric
from driftstudy.metrics.custom import check_own, own_metric
from driftstudy.metrics.registry import find_metric, with_own
from driftstudy.streams.downloads import PublicFile
from driftstudy.streams.io.files import located, stream_files
from driftstudy.streams.labelling import Labelling
from driftstudy.streams.loading import is_random, load_stream, own_keys
from driftstudy.streams.stream import UNKNOWN, Stream

if TYPE_CHECKING:
    from driftstudy.study.schema.streams import StreamEntry

# A validation stream has its own layout, and takes over every other key.
_OWN_KEYS = (
    *("generator", "concepts", "rows_per_concept", "drift_width", "rows", "drifts"),
    *("score_from", "score_until", "positive", "costs"),
)


@dataclass(frozen=True)
class StreamSpec:
    """`recipe` is plain JSON data, and is empty for a stream that exists only in memory."""

    name: str
    title: str
    family: str
    drift: str
    seed_name: str
    recipe: dict[str, Any]
    group: str = ""
    credit: str = ""

    def load(self, seed: int) -> Stream:
        """`seed` is a replicate's `Seeds.rows`."""
        return load_stream(self.name, self.recipe, seed)

    @property
    def is_random(self) -> bool:
        """Whether each replicate draws new rows."""
        return is_random(self.recipe)

    @property
    def is_real(self) -> bool:
        """Whether nobody made its drift, which is therefore worth diagnosing."""
        return not self.is_random and self.drift in ("real", UNKNOWN)

    @property
    def is_public(self) -> bool:
        """Whether loading it may download files."""
        return "public" in self.recipe

    @property
    def generator(self) -> str | None:
        return self.recipe.get("generator")

    @property
    def can_tune(self) -> bool:
        return self.is_random or bool(self.recipe.get("score_from"))

    def data_files(self) -> list[Path]:
        """The user's files that it reads. Public files are pinned by the checksums in the recipe."""
        return stream_files(self.recipe)

    def unavailable_file(self) -> PublicFile | None:
        files = (PublicFile(**file) for file in self.recipe.get("files", ()))
        return next((file for file in files if not file.available()), None)

    def tuning_stream(self) -> "StreamSpec":
        """A separate stream for generated rows. Real data tune on their own rows before `score_from`."""
        if self.generator is None:
            return self
        from driftstudy.streams.generators.registry import generator_class

        if not generator_class(self.generator).shares_validation:
            name = f"{self.name} validation"
            return replace(self, name=name, title=name, seed_name=name, recipe=self.recipe | {"score_from": 0})
        name, shared = f"{self.generator} validation", {k: v for k, v in self.recipe.items() if k not in _OWN_KEYS}
        return StreamSpec(name, name, self.family, "gradual", name, {"validation": self.generator, **shared})

    def severity_stream(self) -> "StreamSpec | None":
        """What to measure severities on: equal for streams that have the same concepts, and None if there are none."""
        if self.generator is None:
            return None
        from driftstudy.streams.generators.registry import generator_class

        name, scope = self.generator, generator_class(self.generator).severity
        if scope == "shared":
            return StreamSpec(name, self.family, self.family, "", name, {"generator": name})
        return self if scope else None

    def severities(self, study_seed: int) -> list[dict[str, object]]:
        """Concepts that depend on the seed are those of the first replicate."""
        from driftstudy.streams.generators.registry import generator_class, severities

        if self.generator is None:
            return []
        if generator_class(self.generator).severity == "shared":
            return severities(self.generator, derive_seed(study_seed, self.generator))
        rows = severities(self.generator, Seeds(study_seed, self.seed_name, 0).rows, **own_keys(self.recipe))
        return [row | {"generator": f"{self.title} (start, quarters, end)"} for row in rows]

    def facts(self) -> dict[str, Any]:
        """What outputs say of the stream. The recipe stays out, as it may hold a path."""
        facts = {key: getattr(self, key) for key in ("title", "family", "drift", "group", "credit")}
        return facts | {"concepts": list(self.recipe.get("concepts", ()))}


def resolve_stream(entry: "StreamEntry", folder: Path = Path(), batch: int | str | None = None) -> StreamSpec:
    """`folder` is what a file's path is relative to, and `batch` the study's own batch size."""
    recipe, known = entry.recipe(batch), entry.catalogue_entry()
    title = entry.title or (known.title if known and entry.name == known.name else entry.name)
    spec = StreamSpec(entry.name, title, title, UNKNOWN, entry.name, recipe, entry.group)
    if known:
        spec = replace(spec, family=known.family, drift=known.drift, seed_name=known.name, credit=known.credit)
    if entry.file:
        return replace(spec, seed_name=USER_DATA, recipe=located(recipe, folder))
    if generator := entry.built_generator():
        recipe = recipe | {"generator": locate(recipe["generator"], folder)}
        return replace(spec, family=generator.title or title, drift=generator.drift(), recipe=recipe)
    return spec


def grouping_columns(facts: dict[str, Any], labels: str) -> dict[str, Any]:
    return {key: facts[key] for key in ("family", "drift", "group")} | Labelling.parse(labels).columns()


Params = Mapping[str, Any]


@dataclass(frozen=True)
class MethodSpec:
    """`target` is `module:Class` or `file.py:Class`, or the thing itself. `files` are data that it reads."""

    name: str
    target: Any
    params: Params = field(default_factory=dict)
    batch: int | str | None = None
    files: tuple[str, ...] = ()
    decide: Rule = "own"
    threads: int = 1

    def with_params(self, params: Params) -> "MethodSpec":
        return replace(self, params={**self.params, **params})


@dataclass(frozen=True)
class RunSpec:
    """One method on one stream under one labelling in one replicate.

    Attributes:
        labels: The labelling as the user wrote it, which is how the scores name it.
        seed: The study's.
        tuning: Run only on the rows that tuning may read.
        folder: What the file of a labelling's function is relative to.
    """

    stream: StreamSpec
    labels: str
    replicate: int
    method: MethodSpec
    seed: int
    tuning: bool = False
    probabilities: bool = True
    folder: str = ""

    @property
    def identity(self) -> dict[str, Any]:
        """The columns that name it in a table."""
        return {
            "stream": self.stream.name,
            "labels": self.labels,
            "method": self.method.name,
            "replicate": self.replicate,
        }

    @property
    def seeds(self) -> Seeds:
        return Seeds(self.seed, self.stream.seed_name, self.replicate)


@dataclass(frozen=True)
class MetricSpec:
    """A built-in metric by its name, or a user's `function`."""

    name: str
    function: str = ""
    higher_is_better: bool = True
    title: str = ""


@dataclass(frozen=True)
class Search:
    """The tuning of one method on one stream, once for each labelling."""

    stream: StreamSpec
    method: MethodSpec
    labels: tuple[str, ...]
    seed: int
    space: Mapping[str, Mapping[str, Any]]
    trials: int
    oracle: bool
    objective: MetricSpec | None  # Without one, the metric that fits the rows which tuning reads.
    fading: float
    probabilities: bool
    folder: str = ""

    def spec(self, labels: str, setting: Params) -> RunSpec:
        method = self.method.with_params(setting)
        return RunSpec(
            self.stream, labels, 0, method, self.seed, tuning=True, probabilities=self.probabilities, folder=self.folder
        )


@dataclass(frozen=True)
class SweepSpec:
    name: str
    parameter: str
    values: tuple[Any, ...]
    params: Params

    @property
    def of_decisions(self) -> bool:
        """Whether it varies the decision rule, for which one run serves every value."""
        return self.parameter == "decide"


@dataclass(frozen=True)
class Bundle:
    """The runs of one method, or of one sweep of it, on one stream. A round is some labellings and their replicates."""

    stream: StreamSpec
    method: MethodSpec
    rounds: tuple[tuple[tuple[str, ...], int], ...]
    seed: int
    sweep: SweepSpec | None = None
    search: Search | None = None
    folder: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(labels for labellings, _ in self.rounds for labels in labellings)

    def variants(self, tuned: Params) -> list[tuple[str, MethodSpec]]:
        """The method with each swept value, and the text that sweeps.csv shows for that."""
        method, sweep = self.method.with_params(tuned), self.sweep
        if sweep is None:
            return [("", method)]
        method = method.with_params(sweep.params)
        if sweep.of_decisions:
            return [(str(rule), replace(method, decide=rule)) for rule in sweep.values]
        return [(str(value), method.with_params({sweep.parameter: value})) for value in sweep.values]

    def specs(self, tuned: Mapping[str, Params]) -> Iterator[tuple[str, RunSpec]]:
        """Each run with its swept setting, given the parameters that tuning chose for each labelling."""
        for labellings, replicates in self.rounds:
            for replicate in range(replicates):
                for labels in labellings:
                    for setting, method in self.variants(tuned.get(labels, {})):
                        yield setting, RunSpec(self.stream, labels, replicate, method, self.seed, folder=self.folder)


def load_metric(spec: MetricSpec) -> Metric:
    if not spec.function:
        return find_metric(spec.name)
    return own_metric(spec.function, spec.higher_is_better, spec.name, spec.title or None)


def named_metric(metric: Any) -> Metric:
    """A built-in name, or a user's function or `file.py:function`, whose direction matters only to ranks and tuning."""
    if isinstance(metric, str) and ":" not in metric:
        return find_metric(metric)
    function = locate(metric, Path()) if isinstance(metric, str) else metric
    check_own(function)
    return own_metric(function, higher_is_better=True)


def all_metrics(own: Iterable[MetricSpec]) -> list[Metric]:
    return with_own(map(load_metric, own))
