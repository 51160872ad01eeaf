"""Scalar reads. A timing-only run can still answer those of index tensors, in GM or copied into UB."""

from typing import Any

import numpy as np

from ascsim.base.dtypes import DataType
from ascsim.isa.copies import Padding
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE
from ascsim.program.access import FRESH
from ascsim.program.instruction import Buffer, Instruction
from ascsim.program.pattern import element_offsets
from ascsim.recorder.core import Core


def read_gm(core: Core, tensor: Ref, offset: int) -> Any:
    """The element, or None if this run never computed it."""
    value = core.issue(GET_VALUE, (tensor,), offset)
    return _known(core, tensor.buffer, offset, tensor.dtype) if value is None else value


def read_local(core: Core, element: Ref) -> Any:
    """The element, or None if this run never computed it."""
    value = core.issue(GET_VALUE, (element,))
    return _copied_in(core, element) if value is None and core.state.modes.holds_known_values else value


def _known(core: Core, tensor: Buffer, offset: int, dtype: DataType) -> Any:
    data, size = core.shared.known.get(tensor), dtype.sizeof()
    if data is None:
        return None
    raw = data[offset : offset + size] if 0 <= offset <= len(data) - size else np.full(size, FRESH, np.uint8)
    return raw.view(dtype.numpy).item()


def _copied_in(core: Core, element: Ref) -> Any:
    """An element of UB is known if its last writer copied it from a known tensor."""
    offsets = reversed(core.offsets)
    for number in reversed(core.ids):
        writer = core.shared.instructions[number]
        offset = next(offsets) if writer.gm else 0
        place = _place_written(writer, element.address)
        if place is None:
            continue
        if writer.gm is None or (within := _place_in_gm(writer, place)) is None:
            return None
        return _known(core, writer.gm.buffer, offset + within, element.dtype)
    return None


def _place_written(instruction: Instruction, address: int) -> int | None:
    """How many bytes an instruction has written when it last writes this address of UB, if it does."""
    dst = instruction.dst
    if dst is None or dst.buffer.memory != "UB" or not 0 <= address - dst.address < dst.pattern.extent[1]:
        return None
    visits = np.flatnonzero(element_offsets(dst.pattern, 1) == address - dst.address)
    return int(visits[-1]) if len(visits) else None


def _place_in_gm(load: Instruction, place: int) -> int | None:
    """Where a byte that a load wrote came from, counted from the load's offset. Padding came from nowhere."""
    assert load.dst is not None
    burst, within = divmod(place, load.dst.pattern.runs[0][1])
    within -= load.params.left_bytes if isinstance(load.params, Padding) else 0
    starts, lengths = load.srcs[0].pattern.intervals()
    return int(starts[burst]) + within if 0 <= within < lengths[burst] else None
