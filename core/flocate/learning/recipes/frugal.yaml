about: The same as fedtune, with flocate's own tuning rule.
based_on: fedtune
tuner: {name: frugal, computation_time: 1, transmission_time: 1, computation_load: 1, transmission_load: 1}
