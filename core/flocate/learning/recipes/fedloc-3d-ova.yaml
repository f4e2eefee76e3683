about: FedLoc-3D with the FedOVA classifier, for surveyors who each keep to one floor.
based_on: fedloc
network: {name: floors, hidden: [64, 32], classifier: fedova}
