"""Records a launch of a C++ kernel.

C++ cannot carry a value that is unknown. So a timing-only run hands the kernel a stand-in for each, and then records
it again with others. If any of those gives another Program, the kernel depends on values, and is refused.
"""

import io
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import partial

import numpy as np
from attrs import evolve

from ascsim.ascendc.running.session import Call, Endless, Session
from ascsim.ascendc.wire import VARIED
from ascsim.base.errors import AscsimError, KernelError, UnknownValueError
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.recorder.core import Core
from ascsim.recorder.recording import Recording, record
from ascsim.recorder.request import Request

# As bytes of any type: the least that is positive; zero; very large; very negative; -1 or NaN; and a mixture.
_FIRST, *_OTHERS = 1, 0, 0x7B7B_7B7B_7B7B_7B7B, 0xFBFB_FBFB_FBFB_FBFB, 2**64 - 1, VARIED
_MOST_NAMED = 3


def record_launch(call: Call, request: Request) -> Recording:
    unknown: dict[Site, str] = {}
    try:
        recording = _record(call, request, _FIRST, unknown, partial(_scout, call, request))
    except KernelError as error:
        if unknown and not isinstance(error, UnknownValueError):
            error.add_note(f"This run is timing only, so it used a stand-in for what it read {_listed(unknown)}.")
        raise
    if unknown:
        _check_independence(call, request, recording.program, unknown)
    return recording


def _record(
    call: Call, request: Request, stand_in: int, unknown: dict[Site, str], on_long_run: Callable[[], None] | None = None
) -> Recording:
    with ExitStack() as sessions:

        def fresh() -> Callable[[Core], None]:
            sessions.close()
            unknown.clear()
            session = Session(call, stand_in, unknown, on_long_run)
            sessions.callback(session.close)
            return session.run

        return record(fresh, request)


def _scout(call: Call, request: Request) -> None:
    """Values are slow to compute, and a timing-only run finds an endless loop in seconds."""
    try:
        with redirect_stdout(io.StringIO()):
            _record(call, evolve(request, values=False, auto_sync=False), _FIRST, {})
    except AscsimError as error:
        if isinstance(error, Endless) and not error.depends_on_values:
            raise


def _check_independence(call: Call, request: Request, program: Program, unknown: dict[Site, str]) -> None:
    limit = sum(len(core.ids) for core in program.cores) * 3 + 1000  # a guess at the kernel's type may have more cores
    for stand_in in _OTHERS:
        try:
            with redirect_stdout(io.StringIO()):
                other = _record(call, evolve(request, max_instructions=limit), stand_in, {}).program
        except AscsimError:
            other = None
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
    operands = [(each.buffer.label, each.address, each.pattern) for each, _ in instruction.accesses]
    return instruction.op, instruction.site, instruction.flag, instruction.lanes, instruction.atomic, operands
