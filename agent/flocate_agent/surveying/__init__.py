"""Site-survey mode: putting scans where they were taken."""
