"""What a device's owner allows a site to learn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Consent:
    min_group: int = 3  # the fewest devices whose answers may be summed with this one's
    download_only: bool = False  # take models, and answer nothing
    share_device_type: bool = False  # a rare type names its owner
    unlabelled_scans: bool = False  # learn from scans without a label, too
    epsilon: float | None = None  # if set, answer only with noise, until this budget is spent
