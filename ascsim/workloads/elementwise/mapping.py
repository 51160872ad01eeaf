"""The mapping of an element-wise problem. Its defaults follow the vendor's operators."""

from math import prod
from typing import NamedTuple

from attrs import frozen

from ascsim.base.arith import ceildiv
from ascsim.hardware.estimates import estimates
from ascsim.workloads.kit import Chip
from ascsim.workloads.streaming.pipeline import BUFFERS, TileMapping

from .problem import Operand

_OPS = estimates("streaming")
_ELEMS_WORTH_A_CORE = 1024  # as the published block counts of Add and Mul on A2 show
_BYTES_WORTH_A_CORE_950 = 4096  # of the narrowest type: ElewiseTiling (opbase)


@frozen
class Mapping(TileMapping):
    dynamic: bool | None = None

    @property
    def is_dynamic(self) -> bool:
        """Whether a tile's size is known only at run time, as in an operator that is compiled for any shape."""
        return self.tile_elems is None if self.dynamic is None else self.dynamic


class ScalarWork(NamedTuple):
    """Instructions, of a kernel that learns its sizes at run time."""

    at_start: int
    per_tile: int


def scalar_work(calls_per_tile: int, mapping: Mapping, chip: Chip) -> ScalarWork:
    if not mapping.is_dynamic:
        return ScalarWork(0, 0)
    at_start = 0 if chip.vendor_tilings == "950" else _OPS["dynamic_start"]  # no scalar time is published for it
    return ScalarWork(at_start, calls_per_tile * _OPS["per_dynamic_call"])


def usual_cores(tensors: list[Operand], chip: Chip) -> int:
    """The output comes first. It may be more than the chip has."""
    narrowest = min(each.dtype.sizeof() for each in tensors)
    each = _BYTES_WORTH_A_CORE_950 // narrowest if chip.vendor_tilings == "950" else _ELEMS_WORTH_A_CORE
    return ceildiv(prod(tensors[0].shape), each)


def usual_buffers(mapping: Mapping, band: int, fits_one_set: int, chip: Chip) -> int:
    """Before the 950, a core whose share fits UB takes it as one tile: AllFuseTiling, in TBE's element-wise tiling."""
    is_whole = mapping.tile_elems is None and band <= fits_one_set and chip.vendor_tilings != "950"
    return mapping.buffers or (1 if is_whole else BUFFERS)
