"""Positioning mode: from scans to fixes, and from fixes to whoever wants them."""
