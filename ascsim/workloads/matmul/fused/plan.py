"""What the host hands the fused kernel, besides the cube's Config."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import frozen

from ascsim import lang as asc

from .layout import FusedLayout

PANELS = 2  # of widened weights, for each cube core


class Extras(NamedTuple):
    """The tensors that the plain kernel lacks."""

    weight_sums: asc.GlobalTensor
    split_x: asc.GlobalTensor
    panels: asc.GlobalTensor
    y_scale: asc.GlobalTensor
    arrivals: asc.GlobalTensor  # for the 310P's sync_all


class Round(NamedTuple):
    """Rows that are all multiplied before any is finished."""

    first_row: int
    rows: int
    blocks: Sequence[int]  # how many each core has


class Form(NamedTuple):
    splits_x: bool  # into two rows of int4 for each, to match the weights
    widens: bool  # the weights, to match x
    finishes: bool  # the vector cores turn the sums into y
    by_rounds: bool  # and do so from whole rows, and not from a ring of tiles

    @property
    def pair(self) -> int:
        """The cube's rows for each of x."""
        return 1 + self.splits_x


@frozen(eq=False, kw_only=True)
class Plan:
    layout: FusedLayout
    form: Form
    rounds: Sequence[Round]
    bypass: Sequence[bool]  # per group, whether its narrow weights stay out of L2
    ub_bytes: int  # for each of widening and finishing
    padded_copy: bool
