"""A tensor as text, with its values if this run has them."""

import sys

import numpy as np

from ascsim.isa.op import Ref
from ascsim.recorder import reads
from ascsim.recorder.core import Core

_MOST_SHOWN = 16


def describe(core: Core | None, tensor: Ref, offset: int, count: int, shorten: bool = True) -> str:
    """`offset` is in bytes from the start of its buffer."""
    start = f" + {offset:,} bytes" if offset else ""
    place = "GM" if tensor.memory == "GM" else f"{tensor.memory} at {tensor.address:,}"
    text = f"'{tensor.buffer.label}'{start}, {count:,} x {tensor.dtype} in {place}"
    values = None if core is None or count <= 0 else reads.peek(core, tensor, offset, count)
    if values is None:
        return f"{text}, values not computed" if core and count > 0 else text
    values = values.astype(np.float32) if values.dtype.kind not in "biuf" else values
    shown = np.array2string(values, sys.maxsize, separator=", ", threshold=_MOST_SHOWN if shorten else count)
    return f"{text}: {shown}"


def dump_tensor(core: Core, tensor: Ref, gm_offset: int | None, label: int, count: int) -> None:
    buffer = tensor.buffer
    offset = tensor.address - buffer.address if gm_offset is None else gm_offset
    nbytes = buffer.nbytes if buffer.is_sized else core.chip.capacity(tensor.memory) - buffer.address
    room = max(0, nbytes - offset) * 8 // tensor.dtype.bits
    if not 0 <= count <= room:
        message = f"dump_tensor asks for {count:,} elements of '{buffer.label}', which has {room:,} from there."
        core.report("out-of-bounds", f"{message} Lower dump_size.", "warning")
    text = describe(core, tensor, offset, min(max(count, 0), room), shorten=False)
    core.shared.printed.append(f"{core.name} dump_tensor {label}: {text}\n")
