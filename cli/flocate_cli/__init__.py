"""The `flocate` command."""
