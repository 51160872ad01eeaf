"""The Matmul object. It remembers much between calls, so the memo may repeat none of them."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from attrs import define
from greenlet import greenlet

from ascsim.ascendc.calls.bench import (
    Bench,
    Effect,
    Fields,
    Gm,
    Reply,
    Tensor,
    dtype_numbered,
    handles,
    lacking,
    position,
)
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.library.matmul import enrolment
from ascsim.library.matmul.batches import Batch
from ascsim.library.matmul.config import (
    CubeFormat,
    Declaration,
    LayoutMode,
    MatmulConfig,
    MatmulPolicy,
    MatmulType,
    Wanted,
)
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.direct import Matmul
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.problem import WholeShape
from ascsim.library.matmul.sums import Output
from ascsim.recorder.allocator import Allocator

F = TypeVar("F", bound=Callable[..., Any])


@define
class _Held:
    matmul: Matmul
    is_presented: int = 0  # to the REGIST_MATMUL_OBJ in hand, as its place there from 1
    tiling: TCubeTiling | None = None  # with which it is
    paused: greenlet | None = None  # a call that waits for a callback to end


def _method(function: F) -> F:
    """A handler that takes the object in place of its number."""

    def run(bench: Bench, number: int, *args: Any) -> Any:
        return function(bench, bench.objects[number].matmul, *args)

    handles(function.__name__, Effect.EACH_TIME)(run)
    return function


def _may_call_back(function: F) -> F:
    """A method that pauses whenever the kernel is to make a copy. Its reply then says which, and is not its own."""

    def run(bench: Bench, number: int, *args: Any) -> Any:
        held = bench.objects[number]
        if not (held.matmul.declared.copy_a or held.matmul.declared.copy_b):
            return function(bench, held.matmul, *args)
        held.paused = greenlet(partial(function, bench, held.matmul, *args))
        return matmul_resume(bench, number)

    handles(function.__name__, Effect.EACH_TIME)(run)
    return function


def _pause(wanted: Wanted) -> None:
    if (caller := greenlet.getcurrent().parent) is not None:
        caller.switch(wanted)


@handles(effect=Effect.EACH_TIME)
def matmul_resume(bench: Bench, number: int) -> Reply | int | None:
    """matmul.h unpacks the reply."""
    wanted: Wanted | int | None = bench.objects[number].paused.switch()
    if not isinstance(wanted, Wanted):
        return wanted
    sizes = wanted.span_block, wanted.k_block, wanted.span, wanted.k
    if max(sizes) >= 1 << 16:
        raise lacking("Matmul's callbacks for sizes of 65,536 or more")
    where = (wanted.operand == "B") << 63 | bench.buffers.number(wanted.dst.buffer) << 32 | wanted.dst.address
    return Reply(where, sum(size << 16 * place for place, size in enumerate(sizes)))


def _place(tensor: Tensor, nbytes: int = 0) -> Place:
    return Place(tensor.ref, *tensor.as_source) if isinstance(tensor, Gm) else Place(tensor, nbytes=nbytes)


def _target(tensor: Tensor, nbytes: int) -> Place:
    return Place(tensor.ref, *tensor.as_target) if isinstance(tensor, Gm) else _place(tensor, nbytes)


def _pipe(bench: Bench) -> Allocator:
    if bench.pipe is None:
        raise KernelError("a Matmul takes its memory from the TPipe. Make one first")
    return bench.pipe


def _type(where: int, form: int, dtype: int, is_trans: bool, layout: int, ib_share: bool) -> MatmulType:
    return MatmulType(position(where), CubeFormat(form), dtype_numbered(dtype), is_trans, LayoutMode(layout), ib_share)


@handles(effect=Effect.SET_UP)
def matmul_declare(
    bench: Bench, a: Fields, b: Fields, c: Fields, bias: Fields, config: Fields, policy: int, *switches: bool
) -> int:
    is_constant, is_client, *copies = switches
    copy_a, copy_b = (_pause if is_own else None for is_own in copies)
    types = _type(*a), _type(*b), _type(*c), _type(*bias)
    declared = Declaration(*types, MatmulConfig(*config), MatmulPolicy(policy), is_constant, copy_a, copy_b)
    return bench.keep(_Held(enrolment.declare(bench.core, declared, is_client)))


def _presented(bench: Bench) -> list[_Held]:
    found = (each for each in bench.objects if isinstance(each, _Held) and each.is_presented)
    return sorted(found, key=lambda each: each.is_presented)


@handles(effect=Effect.SET_UP)
def matmul_present(bench: Bench, number: int, tiling: Fields | None) -> None:
    held = bench.objects[number]
    held.is_presented, held.tiling = len(_presented(bench)) + 1, tiling and TCubeTiling(*tiling)


@handles(effect=Effect.SET_UP)
def matmul_enrol(bench: Bench, workspace: Gm | None) -> int:
    presented = _presented(bench)
    given = [(each.matmul, each.tiling) for each in presented]
    objects, leaves = enrolment.enrol(bench.core, _pipe(bench), workspace and _place(workspace), given)
    for held, matmul in zip(presented, objects, strict=True):
        held.matmul, held.is_presented = matmul, 0
    return leaves


@handles(effect=Effect.SET_UP)
def matmul_init(bench: Bench, number: int, tiling: Fields) -> None:
    bench.objects[number].matmul.init(bench.core, _pipe(bench), TCubeTiling(*tiling))


@_method
def matmul_end(bench: Bench, matmul: Matmul) -> None:
    matmul.end(bench.core)


@_method
def matmul_set_operand(bench: Bench, matmul: Matmul, which: int, tensor: Tensor, nbytes: int, flips: bool) -> None:
    if which == 2:
        matmul.set_bias(bench.core, _place(tensor, nbytes))
    else:
        (matmul.set_b if which else matmul.set_a)(bench.core, _place(tensor, nbytes), flips)


@_method
def matmul_disable_bias(bench: Bench, matmul: Matmul) -> None:
    matmul.disable_bias()


@_method
def matmul_set_scale(bench: Bench, matmul: Matmul, scale: int | Tensor) -> None:
    matmul.set_scale(bench.core, scale if isinstance(scale, int) else _place(scale))


@_method
def matmul_set_hf32(bench: Bench, matmul: Matmul, is_on: bool, trans_mode: int) -> None:
    matmul.set_hf32(bench.core, is_on, trans_mode)


@_method
def matmul_set_tail(bench: Bench, matmul: Matmul, m: int, n: int, k: int) -> None:
    matmul.set_tail(m, n, k)


@_method
def matmul_set_org_shape(bench: Bench, matmul: Matmul, *sizes: int) -> None:
    matmul.set_org_shape(bench.core, WholeShape(*sizes))


@_method
def matmul_set_workspace(bench: Bench, matmul: Matmul, workspace: Gm) -> None:
    matmul.set_workspace(_place(workspace))


@_method
def matmul_set_room(bench: Bench, matmul: Matmul, room: Ref, nbytes: int) -> None:
    matmul.set_room(_place(room, nbytes))


@_may_call_back
def matmul_iterate(bench: Bench, matmul: Matmul, adds: bool, is_sync: bool, target: Ref | None) -> int:
    return matmul.iterate(bench.core, adds, is_sync, target)


@_method
def matmul_get_c(bench: Bench, matmul: Matmul, c: Tensor, nbytes: int, atomic: int, *switches: bool) -> None:
    is_sequential, is_sync = switches
    matmul.get_c(bench.core, Output(_target(c, nbytes), atomic, is_sequential), is_sync)


@_method
def matmul_next_result(bench: Bench, matmul: Matmul) -> int:
    return matmul.next_in_workspace(bench.core)


@_may_call_back
def matmul_iterate_all(bench: Bench, matmul: Matmul, c: Tensor, nbytes: int, atomic: int, *switches: bool) -> None:
    is_sequential, is_sync, replies, is_fake = switches
    if is_fake:
        matmul.reply_only(bench.core, is_sync)
    else:
        matmul.iterate_all(bench.core, Output(_target(c, nbytes), atomic, is_sequential), is_sync, replies)


@_method
def matmul_wait(bench: Bench, matmul: Matmul) -> None:
    matmul.wait_for_reply(bench.core)


@_may_call_back
def matmul_iterate_batch(
    bench: Bench, matmul: Matmul, c: Tensor, nbytes: int, atomic: int, batch: Fields, *switches: bool
) -> None:
    matmul.iterate_batch(bench.core, Output(_target(c, nbytes), atomic), Batch(*batch), *switches)


@_method
def matmul_iterate_rounds(bench: Bench, matmul: Matmul, rounds: int, batch: Fields, *switches: bool) -> None:
    matmul.iterate_rounds(bench.core, rounds, Batch(*batch), *switches)
