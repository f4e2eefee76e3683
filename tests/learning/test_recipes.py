import sys
from dataclasses import replace

import pytest

from flocate import Locator
from flocate.errors import FlocateError
from flocate.learning import recipe
from flocate.learning.local import LocalFleet
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import RefusalError
from flocate.scans import Scan
from tests.learning.site import Recording, accuracy, checks, fleet, short, survey


@pytest.mark.parametrize("name", recipe.names())
def test_every_recipe_gives_a_model_with_no_more_consent_than_it_declares(name):
    chosen = recipe.load(name)
    refinement = chosen.refinement and chosen.refinement | {"rounds": 2}
    rounds = min(chosen.rounds, 3 if chosen.tuner else 12)
    chosen = replace(
        chosen, rounds=rounds, rehearsals=chosen.rehearsals // 5, refinement=refinement
    )
    devices = fleet(consent=chosen.consent)
    *_, last = devices.run(chosen)
    assert not devices.refusals and not devices.rejected
    assert accuracy(last.model).mean < 5.5  # guessing the middle gives 6.4


@pytest.mark.parametrize("name", ["fedloc", "fedloc-3d", "fedloc-3d-ova"])
def test_the_papers_models_agree_on_every_runtime(name):
    pytest.importorskip("onnxruntime"), pytest.importorskip("ai_edge_litert")
    (candidate,) = fleet().run(short(name, rehearsals=150, rounds=0))
    assert accuracy(candidate.model).floor_rate > 0.9
    fixes = {
        suffix: [Locator.from_bytes(data, suffix).locate(scan.rss) for scan in checks()[::40]]
        for suffix in (".npz", ".tflite", ".onnx")
        for data in [candidate.model.to_bytes(suffix)]
    }
    for reference, *others in zip(*fixes.values(), strict=True):
        for fix in others:
            assert (fix.status, fix.floor) == ("ok", reference.floor)
            assert (fix.x, fix.y) == pytest.approx((reference.x, reference.y), abs=0.01)


@pytest.mark.parametrize("name", ["h-fedtlloc", "robust", "pseudo-labels"])
def test_a_device_refuses_a_recipe_that_reveals_more_than_its_owner_allows(name):
    with pytest.raises(RefusalError, match="owner has not agreed"):
        fleet(consent=Consent()).statistics(recipe.load(name))


def test_only_a_type_that_gains_gets_a_variant():
    """Two radios that hear the site mirrored: no one model can suit both."""
    scans = [replace(s, device_type="plain") for s in survey()]
    scans += [replace(s, device_type="mirrored", x=18 - s.x) for s in survey()]
    chosen = short("h-fedtlloc", rounds=5, refinement={"name": "device-types", "rounds": 40})
    base, last = fleet(scans, consent=chosen.consent).run(chosen)
    assert last.model is base.model and set(last.variants) == {"plain", "mirrored"}
    assert accuracy(last.variants["plain"]).mean < 0.8 * accuracy(base.model).mean

    alike = [replace(s, device_type="ab"[i % 2]) for i, s in enumerate(survey())]
    chosen = short(reveals=["device-type"], refinement={"name": "device-types", "rounds": 2})
    assert not [*fleet(alike, consent=chosen.consent).run(chosen)][-1].variants


def test_the_latest_month_refines_a_model_of_a_site_that_has_changed():
    earlier = [replace(s, time=s.time - 90 * 86400, x=18 - s.x) for s in survey()]
    chosen = short(
        "h-fedtlloc-time", rounds=15, rehearsals=0, refinement={"name": "recent", "rounds": 40}
    )
    base, refined = fleet(earlier + survey()).run(chosen)
    assert refined.stage == "refined" and not refined.worse
    assert accuracy(refined.model).mean < 0.8 * accuracy(base.model).mean


def test_unlabelled_scans_are_used_only_in_the_refinement():
    refinement = {"name": "pseudo-labels", "rounds": 2}
    chosen = short("pseudo-labels", network="regression", rounds=2, refinement=refinement)
    surveys = {"surveyor": survey(), "walker": [Scan(scan.rss) for scan in checks()]}
    devices, counted = Recording(surveys, replace(chosen.consent, min_group=1)), []
    devices.tamper = lambda q, total: q.kind == "census" and counted.append(total.vector[0][0])
    list(devices.run(chosen))
    assert 150 < counted[-1] - counted[0] <= len(checks())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("round: 3", "unknown key 'round'"),
        ("rounds: many", "whole number"),
        ("rounds: -1", "rounds must be"),
        ("rounds: 0", "trains nothing"),
        ("optimiser: adamw", "no optimiser 'adamw'.*fedadam"),
        ("optimiser: {rate: 1}", "has no name"),
        ("optimiser: [fedavg]", "has no name"),
        ("optimiser: {name: fedadam, beta1: 2}", "each beta"),
        ("network: {name: cells, hidden: 99999}", "hidden must"),
        ("tuner: fedtune", "needs `participants`"),
        ("group_size: 1", "Add own-update to `reveals`"),
        ("refinement: device-types", "Add device-type to `reveals`"),
        ("privacy: {epsilon: 0}", "epsilon must"),
        ("privacy: {epsilon: 8}", "bits to 32"),
        ("based_on: ../default", "based_on"),
        ("based_on: [default]", "based_on"),
    ],
)
def test_a_bad_recipe_gets_one_line(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(FlocateError, match=cause) as error:
        recipe.load(tmp_path / "mine.yaml")
    assert "\n" not in str(error.value) and "mine.yaml" in str(error.value)


def test_a_part_can_come_from_a_users_package(tmp_path, monkeypatch):
    (tmp_path / "signs.py").write_text(
        "from dataclasses import dataclass\nimport numpy as np\ncalls = []\n"
        "@dataclass\nclass Signs:\n    rate: float = 0.01\n"
        "    def step(self, update):\n        calls.append(self.rate)\n"
        "        return [self.rate * np.sign(layer) for layer in update]\n"
    )
    about = tmp_path / "signs-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: signs\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[flocate.optimiser]\nsigns = signs:Signs\n")
    monkeypatch.syspath_prepend(tmp_path)
    chosen = short(rounds=3, rehearsals=0, optimiser={"name": "signs", "rate": 0.02})
    list(LocalFleet({"one": survey()}).run(chosen))
    assert sys.modules.pop("signs").calls == [0.02] * 3
