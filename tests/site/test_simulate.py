import json
from collections import defaultdict
from dataclasses import replace

import pytest

from flocate import Locator, wire
from flocate.generated import TINY, Building
from flocate.model.statistics import place_of
from flocate.scans import Scan
from flocate.scans.log import write_scans
from flocate_broker.embedded import EmbeddedBroker
from tests.broker.brokers import Listener, wait_until

MODELS = ("model.npz", "model.tflite", "model.onnx")


@pytest.fixture
def survey(tmp_path):
    scans = Building(0, replace(TINY, rooms_per_side=3, scans=360)).survey()
    scans = [replace(scan, building="Secret Annex", x=scan.x + 123456) for scan in scans]
    write_scans(tmp_path / "survey.jsonl", scans)
    (tmp_path / "quick.yaml").write_text("based_on: default\nrehearsals: 30\nrounds: 5\n")
    return scans


def simulate(flocate, *options, out="out", **more):
    words = ["simulate", "survey.jsonl", "--recipe", "quick.yaml", "--out", out]
    return flocate(*words, *options, **more)


def test_the_demo_locates_its_walker(flocate, tmp_path):
    assert "It says" in flocate("demo").stdout
    accuracy = json.loads((tmp_path / "out/demo/report.json").read_text())["test"]
    assert accuracy["mean"] < 2.5
    assert accuracy["floor_rate"] > 0.95
    flocate("evaluate", "--model", "out/demo/model.tflite", "out/demo/walk.jsonl")


def test_uji_meets_its_accuracy_and_traffic_targets(flocate, shared, tmp_path):
    train, test = (shared / f"data/uji/{name}Data.csv.gz" for name in ("training", "validation"))
    flocate("simulate", train, "--test", test, "--out", "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["devices"] == 18
    assert report["test"]["mean"] <= 6.3
    assert report["test"]["floor_rate"] >= 0.948
    assert report["candidates"][0]["bytes_up_per_device"] <= 1e6
    assert report["bytes_up_per_device"] <= 20e6
    assert max(report["model_bytes_as_sent"].values()) <= 512 * 1024
    lines = flocate(
        "locate", "--model", "out/model.tflite", "--replay", test, "--no-track", "--json"
    )
    assert len(lines.stdout.splitlines()) == 1111


def test_a_seed_gives_the_same_model_again(flocate, survey, tmp_path):
    for out in ("one", "two"):
        simulate(flocate, "--seed", 7, out=out)
    for name in MODELS:
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    one, two = (json.loads((tmp_path / out / "report.json").read_text()) for out in ("one", "two"))
    assert one["candidates"][-1]["held_back"] == two["candidates"][-1]["held_back"]
    assert 0 < one["seconds_to_first_model"] <= one["seconds"]


def test_nothing_that_a_device_sends_names_an_access_point_or_a_place(flocate, survey):
    with EmbeddedBroker() as broker, Listener(broker.endpoint, ["flocate/#"]) as recorder:
        wait_until(lambda: recorder.connected)
        simulate(flocate, "--broker", broker.endpoint.url)
        recorder.publish("flocate/end", b"end")
        heard = recorder.until(b"end")
    sent = [data for topic, data in heard if "/up/" in topic and len(data) > 1]
    names = {name for scan in survey for name in (*scan.rss, scan.room, scan.building)}
    secrets = {name.encode() for name in names}
    secrets |= {f"{place.column},{place.row}".encode() for place in map(place_of, survey)}
    secrets |= {bytes.fromhex(name.replace(":", "")) for scan in survey for name in scan.rss}

    assert any(b"Secret Annex" in data for topic, data in heard if "/up/" not in topic)
    assert not [secret for secret in secrets for data in sent if secret in data]
    lengths = defaultdict(list)
    for data in sent:
        kind, fields = wire.unpack(data[1:-64])
        if kind != "Hello":
            lengths[kind, fields["task"]].append(len(data))
    assert sum(kind == "Answer" and len(sizes) == 3 for (kind, _), sizes in lengths.items()) >= 9
    assert all(len(set(sizes)) == 1 for sizes in lengths.values())


@pytest.mark.parametrize(
    ("scans", "expected"),
    [
        ([Scan({"a": -50, "b": -70}, room="kitchen")] * 3, {"room": "kitchen", "x": None}),
        ([Scan({"a": -50, "b": -70}, x=1.0, y=1.0), Scan({"b": -40}, x=21.0, y=1.0)], {"x": 1}),
    ],
    ids=["one room", "two points"],
)
def test_the_smallest_surveys_give_a_model(flocate, tmp_path, scans, expected):
    write_scans(tmp_path / "survey.jsonl", scans)
    flocate("simulate", "survey.jsonl", "--out", "out")
    for name in MODELS:
        fix = Locator.open(tmp_path / "out" / name).locate({"a": -52, "b": -69})
        assert {key: getattr(fix, key) for key in expected} == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("content", ["", '{"rss":{"a":-50}}\n', '{"rss": \n'])
def test_an_empty_or_malformed_survey_gets_one_line(flocate, tmp_path, content):
    (tmp_path / "survey.jsonl").write_text(content)
    result = flocate("simulate", "survey.jsonl", "--out", "out", ok=False)
    assert len(result.stderr.splitlines()) == 1


def test_a_broker_that_is_not_there_gets_one_line(flocate, survey):
    with EmbeddedBroker() as broker:
        url = broker.endpoint.url
    result = simulate(flocate, "--broker", url, ok=False)
    assert len(result.stderr.splitlines()) == 1
    assert "--broker" in result.stderr
