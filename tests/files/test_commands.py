import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from flocate.generated import TINY, Building
from flocate.model import radiomap
from flocate.model.package import Model
from flocate.model.statistics import Statistics
from flocate.scans import Scan, read_scans
from flocate.scans.log import parse_line, write_scans
from flocate_agent.home import device_folder
from flocate_agent.store import SurveyStore

BUILDING = Building(0, replace(TINY, floors=2, aps=16))
SURVEY = BUILDING.survey()


@pytest.fixture
def survey(tmp_path):
    write_scans(tmp_path / "survey.jsonl", SURVEY)
    return "survey.jsonl"


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.npz").write_bytes(
        Model.build(radiomap.fit(Statistics.of(SURVEY))).to_bytes(".npz")
    )
    return "model.npz"


def test_importing_again_in_any_format_adds_nothing(flocate, survey, tmp_path):
    assert "added 240 of 240" in flocate("import", survey).stdout
    for name in ("out.csv", "out.jsonl.gz"):
        flocate("export", name)
        assert read_scans(tmp_path / name) == SURVEY
    assert flocate("import", survey, "out.csv", "out.jsonl.gz").stdout.count("added 0 of") == 3
    assert [parse_line(line) for line in flocate("export").stdout.splitlines()] == SURVEY


def test_one_bad_file_leaves_the_survey_as_it_was(flocate, survey, tmp_path):
    (tmp_path / "bad.csv").write_text("room,ap1\nlab,78\n")
    error = flocate("import", survey, "bad.csv", ok=False).stderr
    assert error.count("\n") == 1
    assert "bad.csv, line 2" in error
    assert "empty" in flocate("export", ok=False).stderr
    assert "added 1 of 1" in flocate("import", "bad.csv", "--quality", "nmcli").stdout


def test_a_file_without_labels_is_no_survey(flocate, model, tmp_path):
    (tmp_path / "bare.csv").write_text("ap1,ap2\n-50,-60\n")
    assert "--column" in flocate("import", "bare.csv", ok=False).stderr
    assert "nothing to score" in flocate("evaluate", "--model", model, "bare.csv", ok=False).stderr


def test_a_survey_that_is_handed_over_is_offered_by_one_device(flocate, survey, tmp_path):
    flocate("import", survey)
    flocate("export", "over.jsonl", "--hand-over")
    flocate("import", "over.jsonl", "--home", "strong")
    with (
        SurveyStore(device_folder(tmp_path / "home")) as weak,
        SurveyStore(device_folder(tmp_path / "strong")) as strong,
    ):
        assert weak.setting("withdrawn")
        assert not strong.setting("withdrawn")
        assert list(weak.scans()) == strong.usable_scans() == SURVEY


def test_a_failed_export_hands_nothing_over(flocate, survey, tmp_path):
    flocate("import", survey)
    flocate("export", f"{survey}/over.jsonl", "--hand-over", ok=False)
    with SurveyStore(device_folder(tmp_path / "home")) as store:
        assert not store.setting("withdrawn")


def test_evaluate(flocate, model, tmp_path):
    deaf = Scan({"elsewhere": -50}, floor=0, x=1, y=1, device="deaf")
    write_scans(tmp_path / "test.jsonl", [*BUILDING.spot_checks(60), deaf, Scan({})])
    report = json.loads(flocate("evaluate", "--model", model, "test.jsonl", "--json").stdout)
    assert (report["scans"], report["unplaced"], report["unlabelled"]) == (61, 1, 1)
    assert report["median"] < 4
    assert [(row["floor"], row["scans"]) for row in report["by_floor"]] == [(0, 31), (1, 30)]
    assert report["by_device"][0]["device"] == "deaf"
    assert report["by_device"][0]["mean"] >= report["p95"]

    text = flocate("evaluate", "--model", model, "test.jsonl", "--out", "plots").stdout
    assert f"{report['mean']:.2f} m" in text
    for name in ("error-cdf.svg", "error-map.svg"):
        assert ElementTree.parse(tmp_path / "plots" / name).getroot().tag.endswith("svg")


def test_evaluate_notices_another_sites_model(flocate, model, tmp_path):
    write_scans(tmp_path / "other.jsonl", Building(1, TINY).spot_checks(5))
    error = flocate("evaluate", "--model", model, "other.jsonl", ok=False).stderr
    assert "knows no access point" in error
