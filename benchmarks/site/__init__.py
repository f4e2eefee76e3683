"""A site under stress. The tests run a short form of each scenario."""
