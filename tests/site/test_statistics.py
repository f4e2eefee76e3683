"""Each scan counts once, whatever goes wrong."""

import random

import pytest

from benchmarks.site import schedules
from benchmarks.site.memory import CrashError, MemorySite
from flocate.model.statistics import Statistics
from flocate.protocol import messages, sparse
from flocate.protocol.consent import Consent
from flocate.protocol.summer import Closing
from flocate_coordinator.reporter import Reporter
from flocate_coordinator.status import snapshot


def surveys(devices):
    return {f"d{i:02}": schedules.random_scans(random.Random(i), 10) for i in range(devices)}


def waiting(site):
    with Reporter(site.coordinator):
        site.run(2)
        return " ".join(snapshot(site.state, site.home.registry).waiting)


def lie(site, name):
    """Make a device claim to have heard access points more often than it scanned."""
    honest = site.peers[name].contributor.answer

    def answer(task, baseline):
        vector = honest(task, baseline)
        if task.question.kind == sparse.SIZES:
            return [vector[0], vector[1], vector[2] + 1]
        if task.question.kind == sparse.VALUES:
            vector[-3] += 50
        return vector

    site.peers[name].contributor.answer = answer


@pytest.mark.parametrize("seed", range(12))
def test_a_fault_schedule_leaves_the_true_sum(seed, tmp_path):
    assert schedules.run(seed, tmp_path)[0]


def test_many_devices_are_summed_in_groups_of_at_most_twenty(tmp_path):
    site, sizes = MemorySite(tmp_path, surveys(45)), set()

    def watch(sender, receiver, data):
        if b'["Task"' in data[:20]:
            sizes.add(len(messages.decode(data, site.home.identity.public).seats))
        return data

    site.tamper = watch
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()
    assert sizes == {15}


def test_a_crash_after_asking_for_shares_resumes_and_does_not_rerun(tmp_path):
    site, answers = MemorySite(tmp_path, surveys(4)), []

    def crash_once(sender, receiver, data):
        if b'["Reveal"' in data[:20] and site.state.get(Closing):
            raise CrashError
        return data

    site.tamper = crash_once
    with pytest.raises(CrashError):
        site.coordinator.poll()
    task = messages.decode(site.state.get(Closing).signed_task, site.home.identity.public)
    site.tamper = lambda sender, receiver, data: answers.append(data) or data
    site.start_coordinator()
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()
    assert {site.state.baseline(device) for device in task.ids} == {task.id}


def test_a_silent_device_costs_one_deadline_and_is_counted_when_it_wakes(tmp_path):
    site = MemorySite(tmp_path, surveys(5))
    asleep = site.peers.pop("d00")
    site.coordinator.poll()
    assert site.now() < 25
    assert site.state.statistics() == site.true_sum() - Statistics.of(site.hosts["d00"].scans)
    site.peers["d00"] = asleep
    site.call()
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()


def test_a_liar_is_found_and_cannot_stall_the_site(tmp_path):
    site = MemorySite(tmp_path, surveys(7))
    lie(site, "d03")
    expected = site.true_sum() - Statistics.of(site.hosts["d03"].scans)
    for _ in range(20):
        site.coordinator.poll()
        assert site.state.statistics().possible()
    assert site.state.statistics() == expected
    assert [d.name for d in site.coordinator.fleet.devices()] == sorted(set(site.hosts) - {"d03"})


def test_a_site_too_small_to_regroup_tells_its_operator(tmp_path):
    site = MemorySite(tmp_path, surveys(3))
    lie(site, "d01")
    site.coordinator.poll()
    assert site.state.committed().scans == 0
    assert "too few to tell which" in waiting(site)


def test_with_too_few_devices_both_sides_say_so_and_nothing_is_sent(tmp_path):
    site = MemorySite(tmp_path, surveys(2))
    site.coordinator.poll()
    assert site.state.committed().scans == 0
    assert "--trust-coordinator" in waiting(site)
    assert "Waiting for 3 devices" in site.peers["d00"].state.note
    site.join("late", [], Consent())
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()
    assert waiting(site) == site.peers["d00"].state.note == ""


def test_a_download_only_device_is_never_asked(tmp_path):
    site = MemorySite(tmp_path, surveys(3))
    site.join("reader", surveys(9)["d08"], Consent(download_only=True))
    site.run(1)
    site.coordinator.poll()
    assert site.state.committed().scans == 30


def test_rebuild_drops_a_revoked_devices_survey(tmp_path):
    site = MemorySite(tmp_path, surveys(4))
    site.coordinator.poll()
    site.home.registry.revoke("d00")
    site.state.rebuild()
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum() - Statistics.of(site.hosts["d00"].scans)


def test_a_device_that_lost_its_ledger_is_not_counted_twice(tmp_path):
    site = MemorySite(tmp_path, surveys(4))
    site.coordinator.poll()
    site.stop("d00")
    (tmp_path / "d00" / "ledger.db").unlink()
    site.start("d00")
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()
    assert "flocate rebuild" in site.peers["d00"].refusal


def test_devices_that_always_decline_do_not_hold_up_the_rest(tmp_path):
    site = MemorySite(tmp_path, surveys(3))
    for name in ("x", "y", "z"):
        site.join(name, [], Consent(epsilon=1.0))
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()


def test_a_liar_cannot_hide_behind_a_large_minimum(tmp_path):
    site = MemorySite(tmp_path, surveys(6))
    site.join("liar", [], Consent(min_group=7))
    site.run(1)
    lie(site, "liar")
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()


def test_a_demanding_owner_gets_a_large_enough_group(tmp_path):
    site = MemorySite(tmp_path, surveys(20))
    site.join("shy", surveys(30)["d29"], Consent(min_group=15))
    site.run(1)
    site.coordinator.poll()
    assert site.state.statistics() == site.true_sum()
