"""The federated sum, as state machines that do no I/O.

`fleet` is what learning sees of it. `member` and `summer` are its two sides, `messages` what they
say, `masks` and `shamir` their arithmetic. `sparse` builds the sum of statistics from plain sums.
"""
