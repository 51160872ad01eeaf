"""The core's modes, its data cache and clock, and what a kernel prints."""

from typing import get_args

from ascsim.ascendc.calls.bench import (
    Bench,
    Effect,
    Tensor,
    dtype_numbered,
    handles,
    lacking,
    member,
    ref_and_offset,
)
from ascsim.base.errors import KernelError
from ascsim.isa.enums import CacheLine, DcciDst
from ascsim.isa.lanes import Mask
from ascsim.isa.scalar import SCALAR_OPS
from ascsim.program.instruction import Atomic
from ascsim.program.pattern import REPEAT_BYTES
from ascsim.recorder import clock, data_cache, masks, modes, showing
from ascsim.recorder.state import AtomicSetting, Origin


def _register(bench: Bench, value: float) -> float:
    """A timing-only run needs to know only that it is set."""
    return value if bench.core.shared.machine else 1


@handles()
def init_soc_state(bench: Bench) -> None:
    modes.initialise(bench.core)


@handles()
def scalar_ops(bench: Bench) -> None:
    bench.core.issue(SCALAR_OPS, (1,))


@handles()
def set_counter_mode(bench: Bench, is_on: bool) -> None:
    masks.set_counter_mode(bench.core, is_on)


@handles()
def set_mask(bench: Bench, mask: Mask | None, is_count: int | None, size: int) -> None:
    masks.set_mask(bench.core, mask, True if is_count else None, REPEAT_BYTES // size)


@handles()
def set_atomic(bench: Bench, how: int, dtype: int) -> None:
    bench.core.change_modes(atomic=AtomicSetting(get_args(Atomic)[how], dtype_numbered(dtype), Origin(bench.core.site)))


@handles()
def set_atomic_type(bench: Bench, dtype: int) -> None:
    """The type is also what switches the mode on."""
    atomic = bench.core.state.modes.atomic
    set_atomic(bench, get_args(Atomic).index(atomic.how) if atomic else 0, dtype)


@handles()
def set_atomic_none(bench: Bench) -> None:
    bench.core.change_modes(atomic=None)


@handles()
def set_deq_scale(bench: Bench, scale: float) -> None:
    bench.core.change_modes(deq_scale=_register(bench, scale))


@handles()
def set_pad_value(bench: Bench, value: float) -> None:
    bench.core.change_modes(pad_value=_register(bench, value))


@handles()
def give_infinity(bench: Bench, is_on: bool) -> None:
    bench.core.change_modes(gives_infinity=bool(is_on))


@handles()
def gives_infinity(bench: Bench) -> int:
    return int(bench.core.state.modes.gives_infinity)


@handles()
def flush_cache(bench: Bench, lines: int, towards: int, tensor: Tensor | None) -> None:
    ref, offset = ref_and_offset(tensor) if tensor else (None, None)
    data_cache.flush(bench.core, member(CacheLine, lines), member(DcciDst, towards), ref, offset)


@handles(effect=Effect.EACH_TIME)
def get_system_cycle(bench: Bench) -> int:
    return clock.system_cycle(bench.core)


@handles("print", Effect.EACH_TIME)
def print_text(bench: Bench, text: str) -> None:
    bench.core.shared.printed.append(text)


@handles(effect=Effect.EACH_TIME)
def dump_tensor(bench: Bench, tensor: Tensor, label: int, count: int) -> None:
    showing.dump_tensor(bench.core, *ref_and_offset(tensor), label, count)


@handles()
def assertion_fails(bench: Bench, text: str) -> None:
    condition, _, detail = text.strip().partition("\n")
    raise KernelError(f"the assertion `{condition}` fails{f' ({detail})' * bool(detail)}")


@handles()
def lacks(bench: Bench, name: str) -> None:
    raise lacking(name)


@handles()
def divides_by_zero(bench: Bench) -> None:
    """The warning is seen only if the result proves not to matter. Otherwise the launch is refused."""
    core = bench.core
    who = bench.divisions.setdefault(core.site, core.name)
    message = f"{who} divides by zero here. No call changes with the result, so it seems unused, but C++ forbids it."
    core.report("unsupported", message, "warning")
