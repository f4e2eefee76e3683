"""A device as a member of a site."""
