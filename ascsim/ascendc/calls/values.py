"""Single values that the scalar pipe reads and writes."""

from typing import Any

from ascsim.ascendc.calls.bench import Bench, Effect, Gm, Reply, Tensor, dtype_numbered, handles, ref_and_offset
from ascsim.ascendc.wire import Source
from ascsim.base.dtypes import uint16, uint32, uint64
from ascsim.base.errors import UnknownValueError
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE, SET_VALUE
from ascsim.recorder import readings, reads, sorting


@handles()
def read_gm(bench: Bench, element: Gm) -> Reply:
    core, ref = bench.core, element.ref
    reply = bench.value(core.issue(GET_VALUE, (ref,), element.offset), ref.dtype, f"'{ref.buffer.label}'")
    return Reply(0, Source.FETCHED) if ref.buffer in core.shared.known else reply


@handles()
def read_local(bench: Bench, element: Ref) -> Reply:
    if bench.core.state.modes.holds_known_values:  # the answer depends on what came before
        bench.effect = Effect.EACH_TIME
    return bench.value(reads.read_local(bench.core, element), element.dtype, f"'{element.buffer.label}'")


@handles()
def set_value(bench: Bench, element: Tensor, value: Any) -> None:
    ref, offset = ref_and_offset(element)
    bench.core.issue(SET_VALUE, (ref,), offset, value)


@handles(effect=Effect.EACH_TIME)
def read_tiling(bench: Bench, tiling: Gm, nbytes: int) -> None:
    buffer = tiling.ref.buffer
    if reads.peek(bench.core, tiling.ref, tiling.offset, nbytes) is None:
        raise UnknownValueError(f"the tiling is read from '{buffer.name}', which has no values. Pass it as an array")
    if not 0 <= tiling.offset <= buffer.nbytes - nbytes:
        message = f"the tiling struct has {nbytes:,} bytes, and '{buffer.name}' has {buffer.nbytes - tiling.offset:,}."
        bench.core.report("out-of-bounds", f"{message} Give the host's record the same fields and padding.")


@handles()
def get_total(bench: Bench, dtype: int) -> Reply:
    return bench.value(readings.total(bench.core), dtype_numbered(dtype), "the last sum")


@handles()
def get_extremum(bench: Bench, dtype: int) -> Reply:
    """The value in the low half of the word, and its lane in the high half."""
    found = readings.extremum(bench.core)
    reply = bench.value(found and found.value, dtype_numbered(dtype), "the last maximum or minimum")
    return reply._replace(value=reply.value | (found.lane % 2**uint32.bits << 32 if found else 0))


@handles()
def get_merged_counts(bench: Bench) -> Reply:
    counts = sorting.merged_counts(bench.core)
    word = counts and sum(count << uint16.bits * place for place, count in enumerate(counts))
    return bench.value(word, uint64, "the last merge")
