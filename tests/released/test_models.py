"""Models that the last release saved with rows pending, and what it went on to predict with them."""

import json
import platform
import tarfile
from importlib.metadata import version

import numpy as np
import pytest

import driftstudy
from released.make_models import FIXTURE, MODELS, go_on, read_log

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    with tarfile.open(FIXTURE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_it_loads_whole_and_goes_on_as_the_release_does(folder, name):
    expected, path = json.loads((folder / "expected.json").read_text()), folder / f"{name}.model"
    if name == "own" and expected["python"].split(".")[:2] != platform.python_version().split(".")[:2]:
        with pytest.raises(driftstudy.UserError, match=f"Python other than this {platform.python_version()}"):
            driftstudy.load(path)
        return
    if name == "boosting" and expected["scikit-learn"] != version("scikit-learn"):
        pytest.skip(f"its trees are those of scikit-learn {expected['scikit-learn']}")
    driftstudy.load(path).save(path)  # So it goes through the migration, and then through today's format.
    model, (log, days) = driftstudy.load(path), read_log(folder)
    assert len(expected[name]) == 4
    for (*found, shares), (*wanted, wanted_shares) in zip(go_on(model, log, days), expected[name], strict=True):
        if MODELS[name][0] == "relay":  # It has other parts now, so it need only go on much as it did.
            assert found[:2] == wanted[:2]
            assert np.mean(np.equal(found[2], wanted[2])) > 0.9
            assert np.corrcoef(shares, wanted_shares)[0, 1] > 0.9
        else:
            assert found == wanted
            assert shares == pytest.approx(wanted_shares, abs=1e-6)
    if model.index:
        assert model.learn(log).rows == 0
    assert str(model.drift())
