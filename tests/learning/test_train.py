from flocate import Locator
from flocate.model.package import exportable
from flocate.scans.log import write_scans
from tests.learning.site import checks, survey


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
