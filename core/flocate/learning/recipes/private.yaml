about: The default model, with differential privacy for each scan.
based_on: default
privacy: {epsilon: 8, delta: 1e-5, per: scan, square: 6}
# The whole budget goes to the map. The network learns from the map alone, which costs none.
rounds: 0
