"""A tensor as text, with its values if this run has them."""

import sys

import numpy as np

from ascsim.isa.op import Ref
from ascsim.lang.tracer import running_core, spoil_replay
from ascsim.recorder import reads

_MOST_SHOWN = 16


def describe(tensor: Ref, offset: int, count: int, shorten: bool = True) -> str:
    """`offset` is in bytes from the start of its buffer."""
    spoil_replay()
    buffer, core = tensor.buffer, running_core()
    start = f" + {offset:,} bytes" if offset else ""
    place = "GM" if tensor.memory == "GM" else f"{tensor.memory} at {tensor.address:,}"
    text = f"'{buffer.label}'{start}, {count:,} x {tensor.dtype} in {place}"
    values = None if core is None or count <= 0 else reads.peek(core, tensor, offset, count)
    if values is None:
        return f"{text}, values not computed" if core and count > 0 else text
    values = values.astype(np.float32) if values.dtype.kind not in "biuf" else values
    shown = np.array2string(values, sys.maxsize, separator=", ", threshold=_MOST_SHOWN if shorten else count)
    return f"{text}: {shown}"
