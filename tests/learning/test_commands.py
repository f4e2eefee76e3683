import pytest

from flocate import Locator
from flocate.model.package import Model, exportable
from flocate.scans.log import write_scans
from tests.learning.site import accuracy, checks, survey


def test_train_writes_every_model_from_a_file_or_the_devices_own_survey(flocate, tmp_path):
    write_scans(tmp_path / "survey.jsonl", survey())
    said = flocate("train", "survey.jsonl", "--out", "out").stdout
    assert "radio map, on" in said and "fused, on" in said
    for suffix in exportable():
        assert (tmp_path / f"out/model{suffix}").stat().st_size
    assert Locator.open(tmp_path / "out/model.npz").locate(checks()[0].rss).floor == 0

    assert "survey is empty" in flocate("train", "--out", "own", ok=False).stderr
    flocate("import", "survey.jsonl")
    flocate("train", "--out", "own", "--recipe", "map")
    assert Locator.open(tmp_path / "own/model.npz").locate(checks()[-1].rss).floor == 1


def test_an_unknown_recipe_lists_the_known_ones(flocate):
    assert "fedloc-3d" in flocate("train", "--out", "out", "--recipe", "nope", ok=False).stderr


@pytest.mark.parametrize("name", ["private", "robust", "h-fedtlloc"])
def test_recipes_with_their_own_questions_or_terms_run_over_the_broker(flocate, tmp_path, name):
    write_scans(tmp_path / "survey.jsonl", survey())
    changes = {"h-fedtlloc": "rounds: 9\nrefinement: {name: device-types, rounds: 2, types: 1}"}
    shorter = changes.get(name, f"rehearsals: 30\nrounds: {2 * (name == 'robust')}")
    (tmp_path / "short.yaml").write_text(f"based_on: {name}\n{shorter}\n")
    flocate("simulate", "survey.jsonl", "--out", "out", "--recipe", "short.yaml")
    assert accuracy(Model.from_bytes((tmp_path / "out/model.npz").read_bytes())).mean < 5.5
