import subprocess
import sys

import numpy as np
import pytest
from pydantic import TypeAdapter

from driftstudy import UserError, read_stream
from driftstudy.base.validation import validated
from driftstudy.streams.catalogue import CATALOGUE
from driftstudy.streams.stream import selected_values
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.specs import StreamSpec, resolve_stream

CLUSTERS = [{"label": "a", "path": [[0, 0]]}, {"label": "b", "path": [[1, 1]]}]


def spec_of(entry, batch=None):
    return resolve_stream(validated(StreamEntry, entry, "Stream"), batch=batch)


@pytest.fixture
def file(tmp_path):
    """Rows that are stored latest first, with labels that arrive two ticks late."""
    lines = (f"{t},{t + 2},{t * 7 % 11},{'ab'[t % 3 == 0]}\n" for t in reversed(range(40)))
    (tmp_path / "log.csv").write_text("t,known,x,label\n" + "".join(lines))
    return {"file": str(tmp_path / "log.csv"), "time": "t", "arrival": "known"}


def test_a_spec_survives_json(file):
    adapter, shares = TypeAdapter(StreamSpec), {"name": "led", "class_shares": {0: [1] * 10, 70: [0] * 9 + [1]}}
    for entry in (*CATALOGUE, file, shares, {"name": "c", "clusters": CLUSTERS}):
        for spec in (spec_of(entry), spec_of(entry).tuning_stream()):
            assert adapter.validate_json(adapter.dump_json(spec)) == spec


def test_the_catalogue_states_the_drift_that_its_generators_have():
    assert all(spec_of(name).drift == entry.drift for name, entry in CATALOGUE.items())
    assert spec_of({"name": "hyperplane", "magnitude": 0}).drift == "none"
    assert spec_of({"name": "rbf", "speed": 0, "class_shares": [[1] * 5, [1, 1, 1, 1, 9]]}).drift == "incremental"


def test_a_users_file_has_unknown_drift_which_real_still_selects(file):
    assert (spec_of(file).drift, spec_of("elec").drift) == ("unknown", "real")
    assert set(selected_values("drift", ["real"])) == {"real", "unknown"}
    assert [selected_values("drift", ["abrupt"]), selected_values("group", ["real"])] == [["abrupt"], ["real"]]


@pytest.mark.parametrize("name", ["sea1-gradual", "hyperplane", "rbf"])
def test_rows_keeps_the_start_of_a_generated_stream(name):
    whole, start = read_stream(name), read_stream(name, rows=4500, score_from=0.1)
    assert np.array_equal(start.X, whole.X[:4500])
    assert np.array_equal(start.y, whole.y[:4500])
    assert (start.drifts, start.score_from) == (whole.drifts[:1], 450)


def test_rows_and_drifts_count_a_files_rows_in_time_order(file):
    stream = spec_of(file | {"rows": 10, "drifts": [30, 4, 4]}).load(0)
    assert (stream.times.tolist(), stream.arrival.tolist()) == ([*range(10)], [*range(2, 12)])
    assert stream.drifts == (4,)
    assert len(spec_of(file | {"rows": 1000}).load(0)) == 40
    with pytest.raises(UserError, match="has 40 rows, so it cannot drift at row 40"):
        spec_of(file | {"drifts": 40}).load(0)


def test_a_studys_batch_changes_the_steps_of_clusters_but_not_their_rows():
    entry = {"name": "c", "clusters": CLUSTERS, "steps": 4}
    alone, in_study = spec_of(entry).load(0), spec_of(entry, batch=7).load(0)
    assert np.array_equal(alone.X, in_study.X)
    assert (len(alone), alone.batch, in_study.batch) == (1200, 300, 7)
    own = spec_of(entry | {"batch": 50}, batch=7).load(0)
    both = spec_of(entry | {"batch": 50, "rows_per_step": 20}).load(0)
    assert [(len(own), own.batch), (len(both), both.batch)] == [(200, 50), (80, 50)]


def test_what_each_kind_of_stream_tunes_on(file):
    sea = spec_of({"name": "sea2", "batch": 5, "rows": 100, "score_from": 10, "label_noise": 0.3}).tuning_stream()
    assert (sea.seed_name, sea.recipe) == ("sea validation", {"validation": "sea", "batch": 5, "label_noise": 0.3})
    assert len(spec_of("led").tuning_stream().load(0).drifts) == 2
    plane = spec_of({"name": "hyperplane", "rows": 100, "score_from": 10})
    assert (plane.tuning_stream().seed_name, plane.tuning_stream().load(0).score_from) == ("hyperplane validation", 0)
    real = spec_of(file | {"score_from": 0.5})
    assert (real.tuning_stream(), real.can_tune, spec_of(file).can_tune, plane.can_tune) == (real, True, False, True)


def test_streams_with_the_same_concepts_share_their_severities(file):
    assert spec_of("sea1").severity_stream() == spec_of({"generator": "sea", "concepts": [1]}).severity_stream()
    assert [spec_of(entry).severity_stream() for entry in ("led", "rbf", "elec", file)] == [None] * 4
    still = spec_of({"name": "hyperplane", "magnitude": 0, "rows": 10, "batch": 2}).severity_stream().severities(1)
    assert {(row["generator"], row["percent"]) for row in still} == {("Hyperplane (start, quarters, end)", 0)}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"generator": "agrawal", "concepts": [1] * 81, "rows_per_concept": 10**7}, "810,000,000 rows.*limited"),
        ({"generator": "agrawal", "concepts": [1, 2], "rows_per_concept": 10**7}, "36 columns.*limited"),
        ({"name": "c", "clusters": CLUSTERS, "steps": 4_000_000}, "1,200,000,000 rows"),
        ({"name": "c", "clusters": CLUSTERS, "batch": 10**6}, "40,000,000 rows"),
        ({"name": "c", "clusters": CLUSTERS, "irrelevant": 10**6}, "1,000,002 columns"),
        ({"name": "hyperplane", "rows": 10**9}, "limited"),
        ({"generator": "a.b:c", "rows": 10**9}, "limited"),
        ({"generator": "hyperplan"}, "Did you mean 'hyperplane'"),
        ({"generator": "sea"}, "list its concepts, each from 1 to 5"),
        ({"generator": "led", "concepts": [8]}, "each from 0 to 7"),
        ({"name": "sea1", "rows_per_concept": [5, 5]}, "a list of 5"),
        ({"name": "sea1", "magnitude": 1}, "only to a stream with the `generator` hyperplane"),
        ({"name": "elec", "label_noise": 0.1}, "only to a stream with the `generator`"),
        ({"name": "elec", "day_starts": 3}, "only to power-supply"),
        ({"name": "elec", "target": 3}, "only to a stream with `file`"),
        ({"name": "elec", "colour": 3}, "unknown key `colour`"),
        ({"name": "rbf", "sped": 3}, "unknown key `sped`"),
        ({"name": "rbf", "label_noise": 5}, "`label_noise`.*1, not 5"),
        ({"name": "rbf", "class_shares": [1, 1]}, "needs 5 shares"),
        ({"name": "sea1", "class_shares": [0, 0]}, "not all 0"),
        ({"name": "sea1", "class_shares": 0.1}, r"^[^\n]*a share for each class[^\n]*$"),
        ({"name": "rbf", "centroids": 3}, "at least as many centroids"),
    ],
)
def test_a_bad_entry_is_refused_before_any_row_is_made(entry, message):
    with pytest.raises(UserError, match=message):
        spec_of(entry)


def test_a_job_that_loads_a_stream_imports_only_its_own_generator():
    code = (
        "import sys; from driftstudy.study.specs import StreamSpec;"
        "StreamSpec('s', '', '', '', 's', {'generator': 'sea', 'concepts': [1]}).load(0); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "driftstudy.streams.generators.concepts" in loaded
    unwanted = (
        "pandas",
        "driftstudy.streams.catalogue",
        "driftstudy.study.schema",
        "driftstudy.streams.generators.moving",
    )
    assert not set(unwanted) & set(loaded)
