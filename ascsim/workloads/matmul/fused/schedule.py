"""Deals a fused product's tiles. A scheduler sees each round on its own, in the rows of x."""

from typing import Any

from ascsim.base.arith import chunks
from ascsim.scheduling.grid import Grid, Tile
from ascsim.scheduling.swat import SwatOutcome

from .. import policies
from ..config import blocks_of
from .layout import FusedLayout
from .plan import Form, Round


def deal(layout: FusedLayout, form: Form, choices: dict[str, Any]) -> tuple[SwatOutcome, list[Round]]:
    """The schedule is of the cube's blocks. In a ring, SwiGLU's gates are dealt, and their partners go with them."""
    starts = (0,) if form.by_rounds else tuple(range(0, layout.problem.n, layout.out_columns))
    base_m, base_n, rows = choices["base_m"] // form.pair, choices["base_n"], layout.a.rows
    schedule, rounds = [list[Tile]() for _ in range(choices["cores"])], []
    for first, count in list(chunks(rows, choices.get("round_rows") or max(rows, 1))) or [(0, 0)]:
        spans = [
            range(max(first - at.row, 0), min(first + count - at.row, m))
            for (m, _, _), at in zip(layout.groups, layout.origins, strict=True)
        ]
        groups = [(len(span), layout.problem.n // len(starts), layout.a.k) for span in spans]
        outcome = policies.run_scheduler(Grid(groups, len(schedule), base_m, base_n), choices)
        dealt = [
            [
                Tile(group, form.pair * (spans[group].start + m_offset), start + n_offset, form.pair * m, n)
                for group, m_offset, n_offset, m, n in blocks_of(tasks, base_m, base_n)
                for start in starts
            ]
            for tasks in outcome.schedule
        ]
        for blocks, more in zip(schedule, dealt, strict=True):
            blocks += more
        rounds.append(Round(first, count, list(map(len, dealt))))
    return outcome._replace(schedule=schedule, pieces=[]), rounds
