"""Records a launch of a C++ kernel.

C++ cannot carry a value that is unknown. So a timing-only run hands the kernel a stand-in for each, and then records
it again with others. If any of those gives another Program, the kernel depends on values, and is refused. The result of
a division by zero is tried in the same way.
"""

import io
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import partial

import numpy as np
from attrs import evolve

from ascsim.ascendc import sources
from ascsim.ascendc.running.session import Call, Endless, Session, StandIns
from ascsim.ascendc.wire import FALLING, RISING, VARIED
from ascsim.base.errors import AscsimError, BuildError, KernelError, UnknownValueError
from ascsim.isa.cube import Product
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.recorder.core import Core
from ascsim.recorder.recording import Recording, record
from ascsim.recorder.request import Request

# As bytes of any type: the least that is positive; zero; very large; very negative; -1 or NaN; and three sequences.
_FIRST, *_OTHERS = 1, 0, 0x7B7B_7B7B_7B7B_7B7B, 0xFBFB_FBFB_FBFB_FBFB, 2**64 - 1, VARIED, RISING, FALLING
_QUOTIENTS = 1, 0, 0x7B7B
_MOST_NAMED, _MOST_TRIED = 3, 4


def record_launch(call: Call, request: Request) -> Recording:
    stand_ins = StandIns(_FIRST, _QUOTIENTS[0])
    try:
        recording = _record(call, request, stand_ins, partial(_scout, call, request))
    except AscsimError as error:
        stop = error
        if stand_ins.divisions and not isinstance(error, BuildError):
            stop = KernelError(f"{stand_ins.first_division}\nIt went on, and then stopped: {error}")
        if stand_ins.unknown and isinstance(stop, KernelError) and not isinstance(stop, UnknownValueError):
            stop.add_note(
                f"This run is timing only, so it used a stand-in for what it read {_listed(stand_ins.unknown)}."
            )
        raise stop from None
    if stand_ins.divisions:
        _check_divisions(call, request, recording.program, stand_ins)
    if stand_ins.unknown:
        _check_independence(call, request, recording.program, stand_ins.unknown)
    return recording


def _record(
    call: Call, request: Request, stand_ins: StandIns, on_long_run: Callable[[], None] | None = None
) -> Recording:
    with ExitStack() as sessions:

        def fresh() -> Callable[[Core], None]:
            sessions.close()
            stand_ins.forget()
            session = Session(call, request.chip, stand_ins, on_long_run)
            sessions.callback(session.close)
            return session.run

        return record(fresh, request)


def _quietly(call: Call, request: Request, stand_ins: StandIns) -> Program:
    with redirect_stdout(io.StringIO()):
        return _record(call, evolve(request, values=False), stand_ins).program


def _again(call: Call, request: Request, first: Program, stand_ins: StandIns) -> Program | None:
    """None if it fails."""
    limit = sum(len(core.ids) for core in first.cores) * 3 + 1000  # a guess at the kernel's type may have more cores
    try:
        return _quietly(call, evolve(request, max_instructions=limit), stand_ins)
    except AscsimError:
        return None


def _scout(call: Call, request: Request) -> None:
    """Values are slow to compute, and a timing-only run finds an endless loop in seconds."""
    try:
        _quietly(call, evolve(request, auto_sync=False), StandIns(_FIRST, _QUOTIENTS[0]))
    except AscsimError as error:
        if isinstance(error, Endless) and not error.depends_on_values:
            raise


def _check_divisions(call: Call, request: Request, program: Program, first: StandIns) -> None:
    trails = set()
    for quotient in _QUOTIENTS:
        stand_ins = StandIns(_FIRST, quotient)
        has_run = first.are_stepped_over and _again(call, request, program, stand_ins)
        trails.add(tuple(stand_ins.trails))
        if not has_run or len(trails) > 1 or stand_ins.divisions.keys() != first.divisions.keys():
            raise KernelError(first.first_division)


def _check_independence(call: Call, request: Request, program: Program, unknown: dict[Site, str]) -> None:
    written = [number for site in unknown for number in sources.numbers_tested_after(site)]
    for stand_in in dict.fromkeys([*_OTHERS, *[number for number in written if number > _FIRST][:_MOST_TRIED]]):
        other = _again(call, request, program, StandIns(stand_in, _QUOTIENTS[0]))
        if other is None or not _is_same(program, other):
            raise UnknownValueError(
                f"the kernel branches on, indexes with or divides by a value that it reads {_listed(unknown)}, but "
                "this run is timing only and never computed it. Give that tensor values; if the value is computed on "
                "the chip, or the kernel also writes that tensor, give every tensor values."
            )


def _listed(unknown: dict[Site, str]) -> str:
    places = list(dict.fromkeys(f"from {source} at {site}" for site, source in unknown.items()))
    return " or ".join(places[:_MOST_NAMED]) + ", or elsewhere" * (len(places) > _MOST_NAMED)


def _is_same(one: Program, other: Program) -> bool:
    return (
        list(map(_outline, one.instructions)) == list(map(_outline, other.instructions))
        and len(one.cores) == len(other.cores)
        and all(
            np.array_equal(a.ids, b.ids) and np.array_equal(a.offsets, b.offsets)
            for a, b in zip(one.cores, other.cores, strict=True)
        )
    )


def _outline(instruction: Instruction) -> object:
    """Other parameters than an Mmad's may hold a value, such as a scale, that moves no time."""
    product = instruction.params if isinstance(instruction.params, Product) else None
    return instruction.outline, instruction.site, product
