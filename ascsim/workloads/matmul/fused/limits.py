"""What the fused kernel cannot do."""

from collections.abc import Sequence

from ascsim import lang as asc
from ascsim.hardware.fractals import c0
from ascsim.scheduling.grid import Tile
from ascsim.workloads.kit import Chip, ScenarioError

from ..problem import Mapping
from .layout import FusedLayout
from .plan import Form


def column_granule(layout: FusedLayout) -> int:
    """A copy of the weights cannot start inside an NZ block, or inside a byte."""
    return (layout.b.nz_c0 or 8 // min(layout.problem.weights.bits, 8)) if layout.b.transposed else 1


def check(layout: FusedLayout, form: Form, mapping: Mapping, chip: Chip) -> None:
    problem, weights = layout.problem, layout.b
    if not chip.split_cores:
        _check_unified(layout, form, chip)
    elif mapping.aiv_per_aic == 0:
        raise ScenarioError("mapping.aiv_per_aic: a fused product needs its vector cores. Use 1 or 2.")
    if (form.by_rounds or form.splits_x) and (mapping.cores or 0) > chip.cube_cores:
        raise ScenarioError(
            f"mapping.cores: the cores wait for each other, so at most the {chip.cube_cores} of {chip.name} can run"
        )
    packed = {"n": problem.n * weights.transposed, "k": weights.k * (form.splits_x or not weights.transposed)}
    for key, extent in packed.items():
        if problem.weights is asc.int4 and extent % 2:
            raise ScenarioError(f"problem.{key}: int4 packs two elements to a byte, so it must be even, not {extent}")
    if problem.halves > 1 and not form.by_rounds and layout.out_columns % column_granule(layout):
        raise ScenarioError(
            f"mapping.epilogue: a tile of these weights starts on a multiple of {column_granule(layout)} columns, "
            f'and n / 2 is {layout.out_columns}. Use "rows".'
        )


def _check_unified(layout: FusedLayout, form: Form, chip: Chip) -> None:
    problem = layout.problem
    if form.widens:
        raise ScenarioError(f"problem.weight_dtype: on {chip.name}, narrow weights are modelled only as int8 by int4")
    if form.splits_x and not problem.trans_b:
        raise ScenarioError(f"problem.trans_b: {chip.name} cannot transpose int4, so store the weights as [n, k]")
    granules = {"n": problem.halves * max(16, c0(problem.output)), "k": c0(asc.int4) if form.splits_x else 1}
    for key, extent in (("n", problem.n), ("k", layout.a.k)):
        if extent % granules[key]:
            raise ScenarioError(
                f"problem.{key}: {chip.name} has no padded copy, so here it must be a multiple of {granules[key]}, "
                f"not {extent}"
            )


def check_starts(layout: FusedLayout, schedule: Sequence[Sequence[Tile]], chip: Chip) -> None:
    granule = max(column_granule(layout), 1 if chip.padded_copy else 16)
    for block in (block for blocks in schedule for block in blocks if block.n_offset % granule):
        raise ScenarioError(
            f"mapping: a tile starts at column {block.n_offset} of the weights, which must be a multiple of {granule}. "
            "Make base_n and tail_align multiples of that."
        )
