"""The routines that work lane by lane. Each is a formula over vectors, in the notation of terms.py.

Their sequences, constants and use of scratch are those of Ascend C's library for A2 and the 310P (asc-devkit).
"""

from collections.abc import Sequence
from typing import Any

from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.library.formulas import (  # noqa: F401  (each enters its formulas)
    activations,
    elementary,
    exponentials,
    power,
    predicates,
    special,
    trigonometry,
)
from ascsim.library.formulas.listing import Options
from ascsim.library.formulas.passes import run
from ascsim.library.formulas.table import FORMULAS
from ascsim.library.lane_steps import FindRoom, LaneSteps
from ascsim.recorder.core import Core

__all__ = ["FORMULAS", "Options", "apply"]


def apply(core: Core, name: str, operands: Sequence[Any], count: int, find_room: FindRoom, options: Options) -> None:
    """`operands` are the target, and then the sources and scalars in the order of the call."""
    formula = FORMULAS[name]
    if options.variant and formula.lacks:
        raise KernelError(f"ascsim does not have {name} with {formula.lacks}. Use its default config")
    with LaneSteps(core, name, find_room) as routine:
        if routine.takes(formula.types, *(each for each in operands if isinstance(each, Ref))):
            run(routine, formula.body, operands, count, options)
