"""How well fixes match the places where their scans were taken."""

from flocate.evaluation.accuracy import Accuracy, errors_of, measure, measure_by

__all__ = ["Accuracy", "errors_of", "measure", "measure_by"]
