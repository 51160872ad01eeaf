"""GELU in its tanh form, which is x / (1 + exp(SCALE * (x + CUBIC * x^3)))."""

from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

CUBIC = 0.044715
SCALE = -2 * sqrt(2 / pi)


def reference(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 * x * (1 + np.tanh(sqrt(2 / pi) * (x + CUBIC * x**3))))
