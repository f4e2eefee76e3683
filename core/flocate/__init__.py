"""Scans, sites, models and their fitting, the round protocol and `Locator`."""
