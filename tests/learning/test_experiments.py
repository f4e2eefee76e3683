from importlib import import_module
from xml.etree import ElementTree

from benchmarks.experiments import harness, scheduling
from benchmarks.experiments.__main__ import NAMES
from tests.learning.site import checks, survey


def test_an_experiment_gives_a_table_and_figures(monkeypatch):
    assert all(import_module(f"benchmarks.experiments.{n.replace('-', '_')}").run for n in NAMES)
    monkeypatch.setattr(harness, "uji", lambda building: (survey(), checks()))
    for name, value in {"DEVICES": 6, "CHOSEN": 2, "ROUNDS": 2}.items():
        monkeypatch.setattr(scheduling, name, value)
    result = scheduling.run()
    assert all(f"| {name} | 2, 2, 2 |" in result.table for name in scheduling.SCHEDULERS)
    assert [ElementTree.fromstring(svg).tag[-3:] for svg in result.figures.values()] == ["svg"] * 2


def test_no_point_is_dealt_to_two_clients():
    spots = [{(s.floor, s.x, s.y) for s in own} for own in harness.deal(survey(), 5, 0).values()]
    assert sum(map(len, spots)) == len(set().union(*spots))
