"""Figures that follow from others wherever those are set: in a model file, an override or a calibration."""

from collections.abc import Mapping
from typing import Any

Rates = Mapping[str, tuple[float, float]]

# A model in format 1 may set `register_vector` alone, and means all of these by it: (without it, with it).
_WITH_REGISTER_VECTOR: dict[str, tuple[Any, Any]] = {
    "integer_math": (False, True),
    "direct_casts": (False, True),
    "negative_copy_gaps": (False, True),
    "gm_to_l0": (True, False),
    "vendor_tilings": ("A2", "950"),
}


def linked_values(given: Mapping[str, Any], rates: Rates) -> dict[str, Any]:
    """What the `given` figures imply, on a chip whose `vector_cycles` would otherwise be `rates`."""
    linked: dict[str, Any] = {}
    if "register_vector" in given:
        linked = {
            key: both[given["register_vector"]] for key, both in _WITH_REGISTER_VECTOR.items() if key not in given
        }
    # Calibration moves single numbers, so the rates that it fits have figures of their own.
    fitted = {}
    if (cycles := given.get("vector_row_sum_cycles")) is not None:
        fitted["whole_reduce_sum"] = rates["whole_reduce_sum"][0], cycles
    if (cycles := given.get("vector_multiply_add_cycles")) is not None:
        fitted |= dict.fromkeys(["mul_add_dst", "fused_mul_add"], (cycles, cycles))
    return linked | ({"vector_cycles": {**rates, **fitted}} if fitted else {})
