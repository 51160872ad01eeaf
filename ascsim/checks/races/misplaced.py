"""A flag that would order two accesses, if its set came later or its wait sooner."""

from collections.abc import Iterator

from ascsim.program.instruction import Buffer, Flag, Instruction, Pipe
from ascsim.program.matching import FlagRows
from ascsim.program.program import Program
from ascsim.program.site import short_site

_NEAR_ROWS = 16


def misplaced_calls(
    program: Program, core: int, flags: dict[Flag, FlagRows], rows: tuple[int, int], buffer: Buffer
) -> Iterator[str]:
    """A sentence for each. `rows` are those of the two accesses to `buffer`, and `flags` are the core's."""
    early, late = rows
    first, second = (program.instruction(core, row) for row in rows)
    for sets, waits in _pairs(flags, first.pipe, second.pipe):
        too_soon = sets[(early - _NEAR_ROWS < sets) & (sets < early) & (early < waits) & (waits < late)]
        too_late = waits[(early < sets) & (sets < late) & (late < waits) & (waits < late + _NEAR_ROWS)]
        for found, access, side in ((too_soon, first, "after"), (too_late, second, "before")):
            calls = (program.instruction(core, row) for row in found.tolist())
            yield from (_move(call, side, access) for call in calls if call.site.file and call.slot in (None, buffer))


def _pairs(flags: dict[Flag, FlagRows], source: Pipe, target: Pipe) -> Iterator[FlagRows]:
    for flag, (sets, waits) in flags.items():
        count = min(len(sets), len(waits))
        if (flag.source, flag.target) == (source, target) and flag.id >= 0:
            yield FlagRows(sets[:count], waits[:count])


def _move(call: Instruction, side: str, access: Instruction) -> str:
    return f"The {call.op} at {short_site(str(call.site))} would, if it came {side} the {access.op}."
