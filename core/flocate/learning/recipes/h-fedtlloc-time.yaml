about: H-FedTLLoc across time, FedLoc and then more rounds on the latest month's scans.
based_on: fedloc
rounds: 150
refinement: {name: recent, rounds: 50, months: 1}
