"""What L2 holds when a launch starts after kernels that were not simulated."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.choices import L2State
from ascsim.engine.tables import NO_LINES, Lines, Stale, Tables
from ascsim.program.instruction import Buffer
from ascsim.program.program import Program


class Residue(NamedTuple):
    """L2 is full. Kernels like this one left it, so it is dirty in the share in which this one writes, or all dirty."""

    is_all_dirty: bool
    activation: int | None = None  # which of the kernel's tensors the last of them wrote


def residue_of(state: L2State, program: Program, flat: Collection[Buffer]) -> Residue | None:
    """In a model, the first input is the activation. A `flat` one is a parameter, or a buffer of them."""
    if state != "model":
        return Residue(is_all_dirty=True) if state == "dirty" else None
    read = {i.gm.buffer for i in program.instructions if i.gm} - {i.dst.buffer for i in program.instructions if i.dst}
    first = next(filter(read.__contains__, program.tensors), None)
    return Residue(False, None if first is None or first in flat else program.tensors.index(first))


def starting_lines(tables: Tables, residue: Residue | None) -> Lines:
    """The activation is still there if it fits beside as much again, which its writer read."""
    if residue is None:
        return NO_LINES
    transfers, costs, capacity = tables.transfers, tables.costs.transfers, tables.costs.memory.l2_capacity_bytes
    if residue.is_all_dirty:
        return NO_LINES._replace(stale=Stale(capacity, 1.0))
    sizes = transfers.footprints.atom_bytes
    touched, written = _atoms(tables, costs["allocates"]), _atoms(tables, costs["allocates"] & costs["writes"])
    activation = _atoms(tables, transfers.tensors == residue.activation)
    held = np.flatnonzero(activation & (2 * sizes[activation].sum() <= capacity))
    dirty_share = float(sizes[written].sum() / max(1, sizes[touched].sum()))
    return Lines(held, np.ones(len(held), bool), Stale(capacity - int(sizes[held].sum()), dirty_share))


def _atoms(tables: Tables, shapes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether a transfer of one of these shapes covers each atom."""
    transfers, footprints = tables.transfers, tables.transfers.footprints
    covered = np.zeros(len(footprints.atom_bytes), bool)
    covered[footprints.listed(np.unique(footprints.codes[shapes[transfers.shapes]])).items] = True
    return covered
