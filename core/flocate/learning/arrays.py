"""Names for the arrays that learning passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Generator = np.random.Generator

# A network's weights, or a change to them: one float32 array per layer, the bias after its matrix.
Weights = list[Array]
