"""The library's routines that work lane by lane, and those between floats and narrow integers."""

from functools import partial
from typing import Any

from ascsim.ascendc.calls.bench import Bench, handles, member
from ascsim.ascendc.calls.scratch import Scratch, room
from ascsim.isa.enums import RoundMode
from ascsim.isa.op import Ref
from ascsim.library import formulas
from ascsim.library.lane_steps import FindRoom
from ascsim.library.quantisation import antiquantise, dequantise, policies, quantise
from ascsim.library.quantisation.spreading import Factor, Scaling
from ascsim.library.routine import Room
from ascsim.library.steps import REGISTERS


def _finder(bench: Bench, scratch: Scratch | None) -> FindRoom:
    if scratch is None:
        return partial(room, bench)
    return partial(Room, scratch[0] or REGISTERS.ref, scratch[1])


def _is_skipped(bench: Bench) -> bool:
    """The library returns at once on the cube core of a mixed kernel."""
    return bench.core.kind == "AIC" and bench.core.shared.is_mixed


@handles()
def formula(
    bench: Bench, name: str, options: tuple[Any, ...], scratch: Scratch | None, count: int, *operands: Any
) -> None:
    if not _is_skipped(bench):
        formulas.apply(bench.core, name, operands, count, _finder(bench, scratch), formulas.Options(*options))


@handles()
def quant(
    bench: Bench, dst: Ref, src: Ref, scratch: Scratch | None, count: int, channels: int, scale: Factor, offset: Factor
) -> None:
    if not _is_skipped(bench):
        quantise.quantise(bench.core, dst, src, (scale, offset), count, channels, _finder(bench, scratch))


@handles()
def dequant(
    bench: Bench,
    dst: Ref,
    src: Ref,
    scale: Factor,
    scratch: Scratch | None,
    fields: tuple[int, ...],
    count: int,
    folds: bool,
) -> None:
    if not _is_skipped(bench):
        shape = dequantise.DequantShape(*fields)
        dequantise.dequantise(
            bench.core, dst, src, scale, shape.folded(dst) if folds else shape, count, _finder(bench, scratch)
        )


@handles()
def anti_quant(
    bench: Bench, dst: Ref, src: Ref, scale: Factor, offset: Factor, scratch: Scratch | None, *layout: Any
) -> None:
    if not _is_skipped(bench):
        antiquantise.antiquantise(
            bench.core, dst, src, (scale, offset), antiquantise.Layout(*layout), _finder(bench, scratch)
        )


@handles()
def scale_by_policy(
    bench: Bench, name: str, policy: int, rounding: int, k_dim: int, group_size: int, *job: Any
) -> None:
    if not _is_skipped(bench):
        config = policies.Config(policies.Policy(policy), member(RoundMode, rounding), k_dim, group_size)
        policies.scale_by_policy(bench.core, name, Scaling(*job), config, _finder(bench, None))
