"""The map of each on-chip memory, and whether the kernel's buffers fit it."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from ascsim.base.arith import align_down
from ascsim.checks.views import judged_buffers
from ascsim.hardware.chip import Chip, family_of
from ascsim.program.findings import Code, Finding, finding_at
from ascsim.program.instruction import Buffer, Memory
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.program import Program

_MEMORIES: tuple[Memory, ...] = ("UB", "L1", "L0A", "L0B", "L0C", "BT")
_UB_OF_950, _KEPT_ON_950 = 256 << 10, 8 << 10


def overflow_code(memory: Memory) -> Code:
    return "ub-overflow" if memory == "UB" else "l1-overflow" if memory == "L1" else "l0-overflow"


@frozen
class MemoryMap:
    """One memory of the core that needs the most of it. A TBuf that is carved into views shows as those views."""

    memory: Memory
    capacity_bytes: int
    buffers: tuple[Buffer, ...]

    @property
    def needed_bytes(self) -> int:
        return max((buffer.end for buffer in self.buffers), default=0)

    @property
    def overflow_bytes(self) -> int:
        return max(0, self.needed_bytes - self.capacity_bytes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "capacity_bytes": self.capacity_bytes,
            "needed_bytes": self.needed_bytes,
            "overflow_bytes": self.overflow_bytes,
            "slack_bytes": max(0, self.capacity_bytes - self.needed_bytes),
            "buffers": [{"name": b.label, "address": b.address, "bytes": b.nbytes} for b in self.buffers],
        }


def memory_maps(program: Program, chip: Chip) -> dict[Memory, MemoryMap]:
    """The bias table is listed only if it is used."""
    cores = judged_buffers(program, chip)
    maps = {
        memory: max((_map(core, memory, chip.capacity(memory)) for core in cores), key=lambda m: m.needed_bytes)
        for memory in _MEMORIES
    }
    return {memory: found for memory, found in maps.items() if memory != "BT" or found.buffers}


def _map(core: tuple[Buffer, ...], memory: Memory, capacity: int) -> MemoryMap:
    buffers = [b for b in core if b.memory == memory and b.kind != "library"]
    carved = {buffer.parent for buffer in buffers}
    shown = {(b.address, b.nbytes, b.label): b for b in buffers if b not in carved or b.end > capacity}
    return MemoryMap(memory, capacity, tuple(sorted(shown.values(), key=lambda b: (b.address, -b.nbytes))))


def check_capacity(program: Program, chip: Chip) -> Iterator[Finding]:
    for found in memory_maps(program, chip).values():
        if found.overflow_bytes:
            yield _in_compilers_ub(found, chip) or _overflow(found)
    for core in judged_buffers(program, chip):
        for view in core:
            if view.parent and view.end <= chip.capacity(view.memory):
                yield from _stray_view(view, view.parent, core)


def _in_compilers_ub(found: MemoryMap, chip: Chip) -> Finding | None:
    """The 950's UB is larger than its platform says. A TPipe never hands out the rest, but an address can name it."""
    past = [buffer for buffer in found.buffers if buffer.end > found.capacity_bytes]
    is_there = found.memory == "UB" and family_of(chip) == "950" and found.capacity_bytes == _UB_OF_950 - _KEPT_ON_950
    if not is_there or found.needed_bytes > _UB_OF_950 or any(buffer.kind != "static" for buffer in past):
        return None
    message = (
        f"'{past[0].label}' is in the top {_KEPT_ON_950:,} bytes of UB, which the compiler keeps for its stack and "
        f"for some calls: the kernel needs {found.needed_bytes:,} of {found.capacity_bytes:,}. That is safe only with "
        "--cce-disable-vf-stack-reserved-ubuf and --cce-disable-asc-reserved-ubuf. Otherwise use smaller tiles."
    )
    return finding_at([buffer.site for buffer in past[:12]], "ub-overflow", message, "warning")


def _overflow(found: MemoryMap) -> Finding:
    past = [buffer for buffer in found.buffers if buffer.end > found.capacity_bytes]
    listed = ", ".join(f"'{b.label}' ({b.nbytes:,} bytes at {b.address:,})" for b in past[:12])
    message = (
        f"{found.memory} overflows by {found.overflow_bytes:,} bytes: the kernel needs {found.needed_bytes:,} of "
        f"{found.capacity_bytes:,}. Past the end: {listed}{' and more' * (len(past) > 12)}. "
    )
    biggest = max(found.buffers, key=lambda buffer: buffer.nbytes * buffer.slots)
    room = biggest.nbytes * biggest.slots - found.overflow_bytes
    if biggest.slots > 1 and room >= biggest.slots * BLOCK_BYTES:
        each = align_down(room // biggest.slots, BLOCK_BYTES)
        message += f"'{biggest.name}' takes {biggest.slots} x {biggest.nbytes:,} bytes; it fits at {each:,} bytes each"
        if fewer := room // biggest.nbytes:
            message += f", or with {fewer} buffer{'s' * (fewer > 1)}, leaving {room - fewer * biggest.nbytes:,} bytes"
        message += "."
    else:
        message += f"Use smaller tiles or fewer buffers; the largest is '{biggest.name}'."
    return finding_at([buffer.site for buffer in past[:12]], overflow_code(found.memory), message)


def _stray_view(view: Buffer, parent: Buffer, core: tuple[Buffer, ...]) -> Iterator[Finding]:
    if parent.address <= view.address and view.end <= parent.end:
        return
    others = [b for b in core if b.kind in ("queue", "tbuf") and b.memory == view.memory and b is not parent]
    victim = next((b for b in others if b.address < view.end and view.address < b.end), None)
    yield finding_at(
        [view.site, parent.site],
        "out-of-bounds",
        f"view '{view.name}' ({view.nbytes:,} bytes at offset {view.address - parent.address:,}) runs "
        f"{max(view.end - parent.end, parent.address - view.address):,} bytes outside '{parent.name}', which has "
        f"{parent.nbytes:,}, into {f'{victim.label!r}' if victim else 'memory that nothing owns'}. "
        "Budget for it in init_buffer.",
        "error" if victim else "warning",
    )
