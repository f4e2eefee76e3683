about: The default model, refined on unlabelled scans if held-back places show a gain.
based_on: default
reveals: [unlabelled-scans]
refinement: {name: pseudo-labels, rounds: 20}
