"""The federated sum, as state machines that do no I/O."""
