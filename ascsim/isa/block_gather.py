"""Gatherb, which gathers whole blocks."""

import numpy as np

from ascsim.base.dtypes import uint32
from ascsim.hardware.estimates import estimates
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.indexed import Gathering, checked_places
from ascsim.isa.lanes import Extent, Strides, Sweep, stride_fields
from ascsim.isa.lanewise import vector_op
from ascsim.isa.op import Encoding, Overlap, Ref
from ascsim.isa.types import BYTES, LONGS, NOTHING, WORDS, Types
from ascsim.program.access import FRESH
from ascsim.program.instruction import Instruction
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, contiguous


def _encode(call: Encoding, dst: Ref, src: Ref, offsets: Ref, repeats: int, strides: Strides) -> Instruction | None:
    if offsets.dtype.bits != 32 or offsets.dtype.is_float:
        call.report("unsupported", f"the offsets of {call.op} are uint32, not {offsets.dtype}. Cast them to int32.")
    sweep, reach = Sweep.of(call, Extent(None, repeats), dst.dtype), src.buffer.end_within(call.chip.ub_bytes)
    listed = offsets._replace(dtype=uint32).elements(sweep.repeats * REPEAT_BYTES // BLOCK_BYTES)
    table = src.shaped(contiguous(max(reach - src.address, BLOCK_BYTES) if src.buffer.is_sized else BLOCK_BYTES))
    target = sweep.target(dst, (strides[0] or 1, strides[1]))
    sweep = sweep._replace(repeats=sweep.repeats * estimates("instructions")["gatherb_repeats"])
    return sweep.instruction(target, table, listed, params=Gathering(0, reach - src.address))


def _gather_blocks(run: Execution) -> None:
    table, offsets = run.srcs[0], run.read(run.srcs[1])
    if (split := offsets % BLOCK_BYTES > 0).any():
        first = f"first {offsets[split.argmax()]:,}"
        run.report("misaligned", f"offsets of gatherb, {first}, split a block. They count bytes: multiply by 32.")
    size = table.dtype.sizeof()
    of_lanes = np.add.outer(offsets, np.arange(0, BLOCK_BYTES, size, dtype=np.uint32)).ravel()
    places = checked_places(run.instruction, of_lanes, run.report)
    reached = table._replace(pattern=contiguous(max(run.params.reach // size, 1) * size))
    values = run.read_bytes(reached).reshape(-1, size)[places]
    values[places < 0] = FRESH
    run.write_bytes(values)


GATHERB = vector_op(
    "gatherb",
    ("dst", "src", "offset"),
    encode=_encode,
    meaning=_gather_blocks,
    cost=Vector("copy"),
    params=Gathering,
    types=Types(Each("uint16 uint32", v310p=NOTHING, v950=f"{BYTES} {WORDS} {LONGS}"), sources=1),
    fields=stride_fields(8, 8),
    overlap=Overlap.UNCHECKED,
    traits=frozenset({Trait.OPAQUE, Trait.READS_BY_INDEX}),
)
