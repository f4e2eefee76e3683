"""The device's side: scanners, the survey, positioning and taking part in rounds."""
