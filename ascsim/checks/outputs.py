"""Bytes of an output that no core writes."""

from collections.abc import Iterator

import numpy as np

from ascsim.program.atoms import Accesses, partition
from ascsim.program.findings import Finding, Severity, finding_at
from ascsim.program.footprints import GmAccesses, by_tensor
from ascsim.program.instruction import Buffer
from ascsim.program.pattern import contiguous
from ascsim.program.program import Program


def check_outputs(program: Program) -> Iterator[Finding]:
    """An argument with no declared role counts as an output if the kernel writes it and never reads it."""
    read = {operand.buffer for i in program.instructions for operand, writes in i.accesses if i.atomic or not writes}
    stores = GmAccesses.of(program, program.column(lambda i: i.dst is not None and i.dst is i.gm, bool))
    families = by_tensor(program, stores)
    for tensor in program.tensors:
        is_inferred = tensor.kind == "argument" and tensor in families and tensor not in read
        if tensor.nbytes and (is_inferred or tensor.kind == "output"):
            written = [(pattern, np.unique(stores.offsets[rows])) for pattern, rows in families.get(tensor, [])]
            yield from _gaps(program, tensor, written, "warning" if is_inferred else "error")


def _gaps(program: Program, tensor: Buffer, written: Accesses, severity: Severity) -> Iterator[Finding]:
    parts = partition([(contiguous(tensor.nbytes), np.zeros(1, np.int64)), *written])
    whole = parts.regions.at(0)
    gaps = np.setdiff1d(whole, parts.regions.items[len(whole) :])
    if len(gaps):
        sites = dict.fromkeys(i.site for i in program.instructions if i.dst and i.dst.buffer is tensor)
        message = (
            f"{parts.sizes[gaps].sum():,} of the {tensor.nbytes:,} bytes of '{tensor.name}' are never written, the "
            f"first at offset {parts.addresses[gaps].min():,}. Check the last tile, and how work is split over cores."
        )
        yield finding_at(list(sites)[:3], "unwritten-output", message, severity)
