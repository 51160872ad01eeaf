"""The maths of activations. GELU has its tanh form: x / (1 + exp(GELU_SCALE * (x + GELU_CUBIC * x^3)))."""

from math import pi, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

GELU_CUBIC = 0.044715
GELU_SCALE = -2 * sqrt(2 / pi)


def gelu(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(0.5 * x * (1 + np.tanh(sqrt(2 / pi) * (x + GELU_CUBIC * x**3))))


def silu(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(x * np.exp(-np.logaddexp(0, -x)))
