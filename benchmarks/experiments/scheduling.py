"""Scheduling (Poor; Yang et al.): 20 of 100 devices, on a simulated uplink, in UJI's building 1."""

from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.uplink import Uplink, WirelessFleet

DEVICES, CHOSEN, ROUNDS, STRIDE = 100, 20, 200, 2
THRESHOLDS_DB = {"high": 20.0, "low": -25.0}
SCHEDULERS = ("random", "round-robin", "proportional-fair", "age")
TARGET_METRES = 22.0


def run() -> h.Result:
    train, test = h.uji("1")
    rounds, arrived, last, figures = h.curves(), h.curves(), h.curves(), {}
    for regime, threshold in THRESHOLDS_DB.items():
        curves = h.curves()
        for scheduler in SCHEDULERS:
            chosen = recipe.load(
                "fedloc",
                network={"name": "regression", "hidden": [64, 32]},
                work={"steps": 5, "batch": 32, "augment": False},
                rounds=ROUNDS,
                participants=CHOSEN,
                scheduler=scheduler,
            )
            for seed in h.SEEDS:
                fleet = WirelessFleet(h.deal(train, DEVICES, seed), Uplink(threshold), seed)
                trial, errors = h.Trial(chosen, fleet, train, seed), {}
                for done in range(STRIDE, ROUNDS + 1, STRIDE):
                    errors[done] = trial.run(done - STRIDE, done).glance(test)[0]
                    curves[scheduler][done].append(errors[done])
                reached = [done for done, error in errors.items() if error <= TARGET_METRES]
                rounds[scheduler][regime].append(min(reached, default=0))
                arrived[scheduler][regime].append(fleet.arrived / ROUNDS)
                last[scheduler][regime].append(errors[ROUNDS])
        title = f"A {regime} SINR threshold ({threshold:g} dB)"
        figures[f"-{regime}"] = plots.lines(h.mean_curves(curves), title, "round", "mean error (m)")

    header, rows = ["Scheduler"], [[name] for name in SCHEDULERS]
    for regime, threshold in THRESHOLDS_DB.items():
        header += [f"Rounds at {threshold:g} dB", "Updates a round", "Last error (m)"]
        for row in rows:
            row.append(", ".join(str(n or f"over {ROUNDS}") for n in rounds[row[0]][regime]))
            row.append(h.spread(arrived[row[0]][regime], 1))
            row.append(h.spread(last[row[0]][regime], 1))
    return h.Result(h.table(header, rows), figures)
