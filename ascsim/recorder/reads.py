"""What a kernel can see of its memories. A timing-only run can still see index tensors, in GM or copied into UB."""

from typing import Any

import numpy as np

from ascsim.base.dtypes import DataType
from ascsim.isa.copies import Padding
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE
from ascsim.program.access import FRESH, Array, take, unpack
from ascsim.program.instruction import Buffer, Instruction, Operand
from ascsim.program.pattern import Ints, element_offsets
from ascsim.recorder.core import Core


def read_gm(core: Core, tensor: Ref, offset: int) -> Any:
    """The element, or None if this run never computed it."""
    value = core.issue(GET_VALUE, (tensor,), offset)
    return _known(core, tensor.buffer, offset, tensor.dtype) if value is None else value


def read_local(core: Core, element: Ref) -> Any:
    """The element, or None if this run never computed it."""
    value = core.issue(GET_VALUE, (element,))
    if value is None and core.state.modes.holds_known_values:
        known = copied_in(core, element.elements(1))
        return None if known is None else known.item()
    return value


def peek(core: Core, tensor: Ref, offset: int, count: int) -> Array | None:
    """Elements as they are now, if this run has them. It issues nothing. `offset` is for a tensor in GM."""
    machine, operand = core.shared.machine, tensor.elements(count)
    if tensor.memory == "GM":
        data = (machine.gm if machine else core.shared.known).get(tensor.buffer)
    elif machine:
        data, offset = machine.memory(core.index, tensor.buffer), tensor.address
    else:
        return copied_in(core, operand) if count and tensor.dtype.bits >= 8 else None
    return None if data is None else unpack(take(data, offset, operand.pattern, FRESH), tensor.dtype)[:count]


def _known(core: Core, tensor: Buffer, offset: int, dtype: DataType) -> Any:
    data, size = core.shared.known.get(tensor), dtype.sizeof()
    if data is None:
        return None
    raw = data[offset : offset + size] if 0 <= offset <= len(data) - size else np.full(size, FRESH, np.uint8)
    return raw.view(dtype.numpy).item()


def copied_in(core: Core, operand: Operand) -> Array | None:
    """Elements of UB are known if their last writer copied them all from a known tensor."""
    wanted, offsets = element_offsets(operand.pattern, 1) + operand.address, reversed(core.offsets)
    span = operand.span
    for number in reversed(core.ids):
        writer = core.shared.instructions[number]
        offset, dst = next(offsets) if writer.gm else 0, writer.dst
        if writer.scratch and writer.scratch.meets(*span):
            return None
        if dst is None or operand.buffer.memory != dst.buffer.memory or not dst.meets(*span):
            continue
        places = _places_written(dst, wanted)
        if (places < 0).all():
            continue
        data = core.shared.known.get(writer.gm.buffer) if writer.gm and (places >= 0).all() else None
        within = None if data is None else _places_in_gm(writer, places)
        if data is None or within is None:
            return None
        inside = (offset + within >= 0) & (offset + within < len(data))
        return np.where(inside, data.take(offset + within, mode="clip"), np.uint8(FRESH)).view(operand.dtype.numpy)
    return None


def _places_written(dst: Operand, addresses: Ints) -> Ints:
    """For each address, how many bytes an instruction has written when it last writes there, or -1."""
    places = np.full(dst.pattern.extent[1] + 1, -1)
    places[element_offsets(dst.pattern, 1)] = np.arange(dst.pattern.nbytes)
    return np.asarray(places[(addresses - dst.address).clip(-1, len(places) - 1)])


def _places_in_gm(load: Instruction, places: Ints) -> Ints | None:
    """Where bytes that a load wrote came from, counted from the load's offset. Padding came from nowhere."""
    assert load.dst is not None
    if len(load.dst.pattern.loops) != len(load.srcs[0].pattern.loops):  # it changes the layout
        return None
    bursts, within = np.divmod(places, load.dst.pattern.runs[0][1])
    within -= load.params.left_bytes if isinstance(load.params, Padding) else 0
    starts, lengths = load.srcs[0].pattern.intervals()
    return np.asarray(starts[bursts] + within) if ((within >= 0) & (within < lengths[bursts])).all() else None
