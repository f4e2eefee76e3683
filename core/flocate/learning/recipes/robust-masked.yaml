about: The same as robust, under masks, in groups of three. One liar spoils a whole group.
based_on: robust
reveals: []
group_size: 3
aggregation: median
