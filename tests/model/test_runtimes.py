"""Three files from one model: they agree, and damage to any of them is caught."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from hypothesis import given
from hypothesis import strategies as st

from flocate import FlocateError, Locator
from flocate.generated import Building, Size
from flocate.model import tables
from flocate.model.package import Model
from flocate.runtimes import description
from flocate.scans.scan import Scan
from tests.model.making import accuracy, fit, fixes_of, random_network

SUFFIXES = (".npz", ".tflite", ".onnx")


@pytest.fixture(scope="module")
def files(model):
    return {suffix: model.to_bytes(suffix) for suffix in SUFFIXES}


def assert_agree(model, scans):
    expected = fixes_of(model.locator(), scans)
    for suffix in SUFFIXES:
        fixes = fixes_of(Locator.from_bytes(model.to_bytes(suffix), suffix), scans)
        pairs = zip(map(astuple, fixes), map(astuple, expected), strict=True)
        # Rounding may settle a tie for the shortlist's last place either way.
        assert np.mean([fix == pytest.approx(other, abs=0.01) for fix, other in pairs]) >= 0.99


def test_runtimes_agree_on_scans_of_every_length(model, checks):
    cut = [replace(s, rss=dict(list(s.rss.items())[: 1 + i % 40])) for i, s in enumerate(checks)]
    assert_agree(model, cut + [replace(scan, bands=None) for scan in cut])


@pytest.mark.parametrize("label", [{"room": "hall"}, {"x": 1.0, "y": 2.0}])
def test_runtimes_agree_on_the_smallest_model(label):
    scans = [Scan({"a": -50}, **label)]
    assert_agree(Model.build(fit(scans)), scans)


@pytest.mark.parametrize("with_freq", [True, False])
def test_zones_change_nothing(monkeypatch, with_freq):
    campus = Building(0, Size(14, 2, 8, aps=400, scans=8400, with_freq=with_freq))
    radio_map, checks = fit(campus.survey()), campus.spot_checks(100)
    network = random_network(radio_map)
    monkeypatch.setattr(tables, "MOST_UNZONED_TILES", 10**6)
    flat = Model.build(radio_map, network)
    monkeypatch.setattr(tables, "MOST_UNZONED_TILES", 100)
    zoned = Model.build(radio_map, network)
    assert len(zoned.tables["zone_tiles"]) > 12 and "zone_tiles" not in flat.tables
    errors = [accuracy(each.locator(), checks).mean for each in (flat, zoned)]
    assert errors[1] == pytest.approx(errors[0], abs=0.01)
    assert_agree(zoned, checks)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_estimate_is_the_posterior_behind_the_fix(files, checks, suffix):
    locator = Locator.from_bytes(files[suffix], suffix)
    estimate = locator.estimate(checks[0].rss)
    fix = estimate.fix
    assert fix == locator.locate(checks[0].rss) and fix.release == 7
    assert estimate.probabilities.sum() == pytest.approx(1)
    assert len(set(estimate.cells)) == len(estimate.probabilities)
    own = estimate.probabilities * (estimate.level == locator.levels.index((None, fix.floor)))
    assert own @ estimate.xy / own.sum() == pytest.approx((fix.x, fix.y), abs=1e-3)
    assert locator.rooms[np.bincount(estimate.room, own).argmax()] == fix.room
    assert len(locator.estimate({}).probabilities) == 0


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_threads_may_share_a_locator(files, checks, suffix):
    locator = Locator.from_bytes(files[suffix], suffix)
    scans = [scan.rss for scan in checks] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(locator.locate, scans)) == list(map(locator.locate, scans))


def test_the_documented_steps_give_the_same_fix_without_flocate(files, checks):
    """As docs/models.md tells Android and C++ users."""
    data, rss = files[".tflite"], checks[0].rss
    text = data[data.index(b'{"flocate_model":') :].decode("latin-1")
    about = json.JSONDecoder().raw_decode(text)[0]
    inputs = {"aps": [about["aps"].index(a) for a in rss], "loss": [-v for v in rss.values()]}

    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    for tensor, pad in zip(interpreter.get_input_details(), (0, 128), strict=True):
        padded = inputs[tensor["name"]] + [pad] * (64 - len(rss))
        interpreter.set_tensor(tensor["index"], np.int32(padded))
    interpreter.invoke()
    summary = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])

    session = onnxruntime.InferenceSession(files[".onnx"])
    assert json.loads(session.get_modelmeta().custom_metadata_map["flocate"])["aps"] == about["aps"]
    same = session.run(["summary"], {name: np.int32(each) for name, each in inputs.items()})[0]
    assert same == pytest.approx(summary, rel=1e-3)

    mass, sum_x, sum_y, sum_squares, layer, room, fit = summary
    x, y, layer = sum_x / mass, sum_y / mass, about["layers"][int(layer)]
    spread = (np.sqrt(abs(sum_squares / mass - x * x - y * y)) + 1) * max(1, 2 - 2 * fit)
    fix = Locator.from_bytes(data, ".tflite").locate(rss)
    assert (fix.floor, fix.room) == (layer["floor"], about["rooms"][int(room)])
    assert (fix.status == "ok") == (fit >= about["least_fit"])
    assert (fix.x, fix.y, fix.radius) == pytest.approx(
        (layer["origin"][0] + x, layer["origin"][1] + y, about["radius_factor"] * spread), abs=0.01
    )


def test_files_are_reproducible_and_survive_the_npz(files):
    again = Model.from_bytes(files[".npz"])
    assert {suffix: again.to_bytes(suffix) for suffix in SUFFIXES} == files


def test_only_standard_operators(files):
    graph = onnx.load_from_string(files[".onnx"])
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}
    lite = schema.ModelT.InitFromPackedBuf(files[".tflite"], 0)
    assert {(code.customCode, code.version) for code in lite.operatorCodes} == {
        (None, 1),
        (None, 2),
    }
    assert lite.metadata[0].name == b"flocate"


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(where=st.floats(0, 1, exclude_max=True), flip=st.integers(0, 255))
def test_damage_is_refused_or_harmless(model, files, checks, suffix, where, flip):
    data = bytearray(files[suffix])
    at = int(where * len(data))
    if flip:
        data[at] ^= flip
    else:
        del data[at:]
    try:
        locator = Locator.from_bytes(data, suffix)
    except FlocateError as error:
        assert "\n" not in str(error) and "Copy it again" in str(error)
    else:  # a zip file has dates and the like, which nothing reads
        assert suffix == ".npz" and flip
        assert fixes_of(locator, checks[:20]) == fixes_of(model.locator(), checks[:20])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_other_files_are_refused_by_name(tmp_path, files, suffix):
    path = tmp_path / f"model{suffix}"
    with pytest.raises(FlocateError, match="No such file"):
        Locator.open(path)
    np.savez(tmp_path / "other.npz", about=np.zeros(3))
    others = [b"", b"text", (tmp_path / "other.npz").read_bytes()]
    for data in others + [files[other] for other in SUFFIXES if other != suffix]:
        path.write_bytes(data)
        with pytest.raises(FlocateError, match=r"model\.\w+: This is (not a whole|a \.\w+ model)"):
            Locator.open(path)


def test_an_unknown_suffix_is_refused(files):
    with pytest.raises(FlocateError, match=r"ends in \.npz, \.tflite or \.onnx"):
        Locator.from_bytes(files[".npz"], ".pt")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_newer_format_is_refused(model, monkeypatch, suffix):
    with monkeypatch.context() as patch:
        patch.setattr(description, "VERSION", 2)
        data = model.to_bytes(suffix)
    with pytest.raises(FlocateError, match=r"format 2.*Upgrade"):
        Locator.from_bytes(data, suffix)


def test_a_plain_install_runs_npz_and_says_what_the_others_need(tmp_path, files):
    for suffix, data in files.items():
        (tmp_path / f"model{suffix}").write_bytes(data)
    script = """
import sys
for name in "ai_edge_litert tflite_runtime onnxruntime onnx flatbuffers cattrs yaml".split():
    sys.modules[name] = None
import flocate
assert "numpy" not in sys.modules
print(flocate.Locator.open("model.npz").release)
for name in "model.tflite", "model.onnx":
    try:
        flocate.Locator.open(name)
    except flocate.FlocateError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    release, lite, runtime = lines.splitlines()
    assert release == "7" and "[litert]" in lite and "[onnx]" in runtime
