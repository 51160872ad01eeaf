"""Rows as int8, each with a scale of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

INT8_PEAK = 127
SMALLEST_PEAK = 1e-12  # a row of zeros still needs a scale to divide by
INT8_TOLERANCE = 0.55 / INT8_PEAK  # half a step, and a little for passing through fp16


def quantised(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row before it is rounded, and its scale."""
    scales = np.abs(values).max(axis=1, initial=SMALLEST_PEAK) / INT8_PEAK
    return values / scales[:, None], scales
