"""The softmaxes. Each call ends in its tiling, its shape, its scratch and its options."""

from typing import Any

from ascsim.ascendc.calls.bench import Bench, Fields, Reply, handles
from ascsim.ascendc.calls.scratch import room, vector_routine
from ascsim.base.dtypes import uint8
from ascsim.isa.op import Ref
from ascsim.library.softmax import flash, flash_v3, grad, plain
from ascsim.library.softmax.plan import Call, Options, Shape
from ascsim.library.softmax.tiling import SoftmaxTiling


def _call(bench: Bench, fields: Fields) -> Call:
    tiling, shape, scratch, options = fields
    return Call(SoftmaxTiling(*tiling), Shape(*shape), room(bench, scratch), Options(*options))


@vector_routine
def softmax(bench: Bench, dst: Ref, sums: Ref | None, maxima: Ref | None, src: Ref, call: Fields) -> None:
    plain.softmax(bench.core, dst, (sums, maxima) if sums and maxima else None, src, _call(bench, call))


@vector_routine
def log_softmax(bench: Bench, dst: Ref, sums: Ref, maxima: Ref, src: Ref, call: Fields) -> None:
    plain.log_softmax(bench.core, dst, (sums, maxima), src, _call(bench, call))


@vector_routine
def simple_softmax(bench: Bench, dst: Ref, sums: Ref, maxima: Ref, src: Ref, call: Fields) -> None:
    plain.simple_softmax(bench.core, dst, (sums, maxima), src, _call(bench, call))


@handles()
def adjust_softmax(
    bench: Bench, results: Ref, maxima: Ref, bits: int, value: Any, shape: Fields, *flags: bool
) -> Reply:
    core = bench.core
    found = core.kind != "AIC" and plain.adjust(core, results, maxima, bits, value, Shape(*shape), *flags)
    return bench.value(found, uint8, f"'{maxima.buffer.label}'")


@vector_routine
def softmax_flash(bench: Bench, version: int, tensors: Fields, update: Fields | None, call: Fields) -> None:
    dst, sums, maxima, src = tensors
    routine = flash.flash if version == 1 else flash.flash_v2
    routine(bench.core, dst, sums, maxima, src, flash.Update(*update) if update else None, _call(bench, call))


@vector_routine
def softmax_flash_v3(bench: Bench, dst: Ref, new: Fields, src: Ref, update: Fields | None, *rest: Fields) -> None:
    """The `update` is the factors, and then the statistics so far."""
    factors, old = (update[0], flash_v3.Running(*update[1:])) if update else (dst, None)
    how, call = flash_v3.Shifting(*rest[0]), _call(bench, rest[1])
    flash_v3.flash_v3(bench.core, dst, flash_v3.Running(*new), src, factors, old, how, call)


@vector_routine
def softmax_grad(bench: Bench, dst: Ref, gradient: Ref, src: Ref, is_front: bool, call: Fields) -> None:
    grad.softmax_grad(bench.core, dst, gradient, src, is_front, _call(bench, call))
