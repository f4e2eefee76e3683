"""Running federated sums over a broker.

`port` is the wire, and `switchboard` hands each message to whoever it concerns: the `roll` of
devices, a summer, or the `courier` that delivers releases. `fleet` puts questions to `groups`.
"""
