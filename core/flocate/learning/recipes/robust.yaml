about: The default model, safe against a minority's false updates. The coordinator sees each update.
based_on: default
reveals: [own-update]
group_size: 1
aggregation: {name: trimmed-mean, trim: 0.25}
weighting: equal
work: {steps: 2, batch: 64, augment: true}
# Liars widen the range of the words, and honest updates must still show in it.
compression: {name: stochastic, bits: 16}
