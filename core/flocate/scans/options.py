from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    pass
