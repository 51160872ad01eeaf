"""Bytes of an output that no core writes."""

from collections.abc import Iterator

import numpy as np

from ascsim.program.atoms import partition
from ascsim.program.findings import Finding, finding_at
from ascsim.program.footprints import GmAccesses, by_tensor
from ascsim.program.pattern import contiguous
from ascsim.program.program import Program


def check_outputs(program: Program) -> Iterator[Finding]:
    """An argument with no declared role counts as an output if the kernel writes it and never reads it."""
    read = {operand.buffer for i in program.instructions for operand, writes in i.accesses if i.atomic or not writes}
    stores = GmAccesses.of(program, program.column(lambda i: i.dst is not None and i.dst is i.gm, bool))
    families = by_tensor(program, stores)
    for tensor in program.tensors:
        inferred = tensor.kind == "argument" and tensor in families and tensor not in read
        if not tensor.nbytes or not (inferred or tensor.kind == "output"):
            continue
        written = [(pattern, np.unique(stores.offsets[rows])) for pattern, rows in families.get(tensor, [])]
        parts = partition([(contiguous(tensor.nbytes), np.zeros(1, np.int64)), *written])
        whole = parts.regions.at(0)
        gaps = np.setdiff1d(whole, parts.regions.items[len(whole) :])
        if len(gaps):
            sites = {i.site: None for i in program.instructions if i.dst and i.dst.buffer is tensor}
            yield finding_at(
                list(sites)[:3],
                "unwritten-output",
                f"{parts.sizes[gaps].sum():,} of the {tensor.nbytes:,} bytes of '{tensor.name}' are never written, the "
                f"first at offset {parts.addresses[gaps].min():,}. Check the last tile, "
                "and how work is split over cores.",
                "warning" if inferred else "error",
            )
