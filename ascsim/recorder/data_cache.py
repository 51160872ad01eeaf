"""DataCacheCleanAndInvalid. What it does to the scalar data cache is judged later, from the Program."""

from ascsim.isa.enums import CacheLine, DcciDst
from ascsim.isa.op import Ref
from ascsim.isa.scalar import DATA_CACHE_CLEAN_AND_INVALID, SCALAR_OPS
from ascsim.recorder.core import Core


def flush(core: Core, lines: CacheLine, towards: DcciDst, tensor: Ref | None, offset: int | None) -> None:
    """`offset` is for a tensor in GM. Only a single line needs a tensor."""
    if towards == DcciDst.CACHELINE_ATOMIC and not core.architecture.flushes_atomic_lines:
        core.report("unsupported", f"{core.chip.name} has no CACHELINE_ATOMIC. Use CACHELINE_OUT.")
    if towards == DcciDst.CACHELINE_UB or (offset is None and lines == CacheLine.SINGLE_CACHE_LINE):  # no line of GM
        core.issue(SCALAR_OPS)
    elif lines == CacheLine.ENTIRE_DATA_CACHE:
        core.issue(DATA_CACHE_CLEAN_AND_INVALID, (None,))
    else:
        core.issue(DATA_CACHE_CLEAN_AND_INVALID, (tensor,), offset)
