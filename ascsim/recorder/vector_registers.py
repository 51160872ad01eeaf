"""The vector unit's registers that hold a setting or a result between calls."""

from typing import NamedTuple

from ascsim.isa.op import Ref
from ascsim.isa.reductions import Extremum


class VectorRegisters(NamedTuple):
    """A result is None unless values are computed, so that a timing-only run comes back to the same state."""

    dequantiser: int | Ref | None = None  # the word for CastDeq, or its table of them
    has_suspended: bool = False  # whether the last MrgSort could stop early
    merged: tuple[int, ...] | None = None  # the records that it took from each list
    total: float | None = None
    extremum: Extremum | None = None
