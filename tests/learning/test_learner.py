import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import wire
from flocate.learning import surveyors
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.learner import Learner
from flocate.model.network import features
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import Question, RefusalError
from flocate.scans import Scan
from tests.learning.site import Recording, fleet, short, survey


@cache
def questions():
    """One of each kind, as it comes off the wire."""
    devices = fleet(kind=Recording)
    list(devices.run(short(rounds=1, rehearsals=0)))
    list(devices.run(short("private", rehearsals=0, rounds=0)))
    first = {question.kind: question for question in reversed(devices.questions)}
    return {k: replace(q, params=wire.unpack(wire.pack(q.params))) for k, q in first.items()}


def learner(scans=None, **consent):
    device = Learner("pi", Consent(**consent))
    device.update(survey()[:300] if scans is None else scans)
    return device


def changed(kind, path, value):
    question = questions()[kind]
    params = inner = copy.deepcopy(question.params)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return replace(question, params=params)


@pytest.mark.parametrize("kind", ["census", "train", "test"])
def test_answers_repeat_and_a_device_without_scans_sends_zeros(kind):
    question = questions()[kind]
    first, again, empty = (each.answer(question) for each in (learner(), learner(), learner([])))
    assert [(len(words), words.itemsize) for words in empty] == list(question.layout)
    assert all(map(np.array_equal, first, again)) and first[0].any()
    assert not any(words.any() for words in empty)


@pytest.mark.parametrize(
    ("kind", "path", "value", "cause"),
    [
        ("train", ["work", "steps"], 10**9, "steps must"),
        ("train", ["network", "hidden"], 10**6, "hidden must"),
        ("train", ["network"], "os.system", "no network"),
        ("train", ["weights", 1], np.zeros(3, np.int8), "do not fit"),
        ("train", ["limits", 0], 0.0, "limit above 0"),
        ("train", ["scales", 0], 1e300, "diverged"),
        ("train", ["lesson", "frame"], b"junk", "cannot answer"),
        ("train", ["lesson", "selection", "device_type"], "pixel", "beyond what its recipe"),
        ("train", ["terms", "reveals"], ["own-update"], "minimum group of 1"),
        ("train", ["terms", "privacy"], {"epsilon": 8}, "only for noisy"),
        ("census", ["terms", "privacy"], {"epsilon": 8}, "only for noisy"),
        ("test", ["terms", "privacy"], {"epsilon": 8}, "only for noisy"),
        ("test", ["model"], b"junk", "model"),
        ("test", ["areas"], [], "layout"),
        ("sums", ["terms", "privacy"], None, "noise is unsound"),
    ],
)
def test_an_unsound_question_is_refused(kind, path, value, cause):
    with pytest.raises(RefusalError, match=cause):
        learner().answer(changed(kind, path, value))


def paths(value, path=()):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 2)):
            yield (*path, key)
            yield from paths(value[key], (*path, key))


@given(st.data())
def test_any_damage_to_a_question_is_answered_or_refused(data):
    kind = data.draw(st.sampled_from(sorted(questions())))
    path = data.draw(st.sampled_from(list(paths(questions()[kind].params))))
    junk = [None, -1, 0, 2**70, 1e300, float("nan"), "", b"", [], {}, [[]], np.zeros((2, 2))]
    question = changed(kind, path, data.draw(st.sampled_from(junk)))
    try:
        answer = learner(survey()[:40]).answer(question)
    except RefusalError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert [len(words) for words in answer] == [words for words, _ in question.layout]


@pytest.mark.parametrize("consent", [{"download_only": True}, {"epsilon": 8.0}])
def test_an_owner_can_rule_out_plain_answers(consent):
    with pytest.raises(RefusalError, match="Its owner"):
        learner(**consent).answer(questions()["train"])
    with pytest.raises(RefusalError, match="Its owner"):
        learner(**consent).statistics(short().terms)


def test_an_unknown_question_asks_for_an_upgrade():
    with pytest.raises(RefusalError, match="Upgrade"):
        learner().answer(Question("dance", ()))


def test_training_sees_a_scan_as_inference_does():
    frame, scans = Frame.unpack(questions()["train"].params["lesson"]["frame"]), survey()[:20]
    signal = np.array([[scan.rss.get(ap, np.nan) for ap in frame.aps] for scan in scans])
    batch = Examples.of(scans, frame).batch(np.arange(20))
    assert batch.inputs == pytest.approx(features(signal), abs=1e-5)
    assert (batch.xy + frame.centres[batch.layer])[:, 0] == pytest.approx(
        [s.x for s in scans], abs=1e-4
    )


def test_a_file_is_split_by_surveyor_or_else_by_area():
    assert set(surveyors.split(survey())) == {scan.device for scan in survey()}
    areas = surveyors.split([replace(scan, device=None) for scan in survey()])
    assert len(areas) == 8 and sum(map(len, areas.values())) == len(survey())
    spots = [{(s.floor, s.x // 2, s.y // 2) for s in own} for own in areas.values()]
    assert sum(map(len, spots)) == len(set().union(*spots)) and all(spots)
    assert sorted(map(len, surveyors.split([Scan({"a": -50}, room="hall")]).values()))[-2:] == [
        0,
        1,
    ]
