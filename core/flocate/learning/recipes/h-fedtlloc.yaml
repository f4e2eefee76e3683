about: H-FedTLLoc (Cheng et al.), FedLoc and then a variant for each device type that gains by it.
based_on: fedloc
reveals: [device-type]
rounds: 150
refinement: {name: device-types, rounds: 50, types: 4}
