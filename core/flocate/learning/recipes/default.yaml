about: The radio map, then fused with a network that the map teaches and the devices refine.
network: {name: cells, hidden: 64}
# A larger network would learn too little in so few steps to repay its upload.
most_weights: 1000000
rehearsals: 200
rounds: 40
decay: 0.15
stand_in: 0.25
work: {steps: 2, batch: 1024, shared: true, augment: true}
solver: {name: sgd, rate: 0.3}
optimiser: {name: fedadam, rate: 0.02}
