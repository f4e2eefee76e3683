about: FedLoc (Cheng et al.), FedAvg on one perceptron that gives the level and position.
network: {name: regression, hidden: [128, 64]}
rounds: 200
work: {steps: 10, batch: 32}
solver: {name: sgd, rate: 0.1}
decay: 0.3
compression: {name: stochastic, bits: 32}
