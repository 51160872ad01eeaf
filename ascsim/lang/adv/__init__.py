"""Ascend C's high-level routines. With no tensor for scratch, each takes the UB above the TPipe's last buffer."""

from ascsim.lang.adv.axes import broadcast, reduce_max, reduce_min, reduce_sum
from ascsim.library.reduce import ReducePattern

__all__ = ["ReducePattern", "broadcast", "reduce_max", "reduce_min", "reduce_sum"]
