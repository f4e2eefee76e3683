about: FedLoc, with participants and passes tuned online by the published FedTune (Zhang et al.).
based_on: fedloc
rounds: 40
participants: 20
work: {passes: 20, batch: 128}
optimiser: {name: fedadagrad, rate: 0.03}
tuner: {name: fedtune, computation_time: 1, transmission_time: 1, computation_load: 1, transmission_load: 1}
