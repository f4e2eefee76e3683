about: FedLoc (Cheng et al.), FedAvg on one perceptron that gives the level and position.
network: {name: regression, hidden: [128, 64]}
rounds: 200
decay: 0.3
work: {steps: 10, batch: 32}
solver: {name: sgd, rate: 0.03}
optimiser: fedavg
# Four bytes a weight, like the paper's floats.
compression: {name: stochastic, bits: 32}
