"""Scans, and the files that hold them."""
