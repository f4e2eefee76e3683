about: FedLoc-3D (Cheng et al.), a floor classifier and then a perceptron for each floor.
based_on: fedloc
network: {name: floors, hidden: [64, 32], classifier: softmax}
