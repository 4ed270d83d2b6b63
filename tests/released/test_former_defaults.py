import json

import pytest
import yaml
from support import ROOT

from driftstudy.streams.catalogue import CATALOGUE
from driftstudy.study.former_defaults import former_params, with_former_defaults
from driftstudy.study.schema.study import Study


def computing_keys(study):
    keys = Study.model_validate(study).model_dump(mode="json")
    return [stream["scaling"] for stream in keys["streams"]], [method["params"] for method in keys["methods"]]


@pytest.mark.parametrize("name", ["frontier", "relay", "renewal", "tracker"])
def test_a_shipped_study_states_the_keys_of_its_archive(name):
    provenance = json.loads((ROOT / "results" / "archive" / name / "provenance.json").read_text())
    recorded = provenance["study"]
    if "defaults_version" not in provenance:
        recorded = with_former_defaults(recorded, provenance["format_version"])
    assert computing_keys(yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())) == computing_keys(recorded)


def test_just_the_catalogue_streams_whose_scaling_changed_are_given_one():
    streams = [{"name": name, "catalogue": name} for name in CATALOGUE]
    stated = {
        entry["name"]
        for entry in with_former_defaults({"streams": streams, "methods": []}, 2)["streams"]
        if "scaling" in entry
    }
    assert stated == {name for name, entry in CATALOGUE.items() if entry.recipe.get("scaling") == "robust"}


def test_what_a_study_states_or_tunes_is_left_alone():
    study = {
        "streams": [{"name": "log", "file": "log.csv", "scaling": "none", "positive": None}],
        "methods": [{"method": "boosting", "params": {"refit_every": "7d"}, "tune": {"min_samples_leaf": {}}}],
    }
    upgraded = with_former_defaults(study, 2, {"log": {"positive": "ok"}})
    assert upgraded["streams"] == [study["streams"][0] | {"positive": "ok", "score_until": "end"}]
    assert upgraded["methods"][0]["params"] == {"refit_every": "7d", "allow_for_delay": False}
    assert with_former_defaults(upgraded, 2, {"log": {"positive": "ok"}}) == upgraded


@pytest.mark.parametrize(
    ("params", "added"),
    [
        ({"model": "osnn", "model.centres": 5}, {"model.smallest_step": 2**-8}),
        ({"model": {"method": "dp", "params": {"nominal": True}}}, {}),
        ({"model": "river.naive_bayes:GaussianNB"}, {}),
    ],
)
def test_a_model_within_self_training_gets_its_own_defaults(params, added):
    assert former_params("self_training", params, 2) == params | added
