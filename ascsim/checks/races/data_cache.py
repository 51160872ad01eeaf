"""Races through the scalar data cache, which no flag or barrier keeps in step with GM.

A scalar store reaches GM only when its line is flushed, and then the whole line does, as it was when it was fetched.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ascsim.checks.races.state import ISSUE, LANES, Clocks, Order
from ascsim.program.data_cache import LINE_BYTES, NEVER, cached_accesses
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer, Instruction, Kind
from ascsim.program.pattern import Ints
from ascsim.program.program import Program

_Line = tuple[Buffer, int]
_FLUSH = "data_cache_clean_and_invalid"


class _Access(NamedTuple):
    """To one line."""

    core: int
    row: int
    instruction: Instruction
    line: _Line
    bits: int  # one for each byte
    fill: int | None = None  # of a scalar access, the row that fetched the line
    flush: int = NEVER

    @property
    def writes(self) -> bool:
        return self.instruction.gm is self.instruction.dst

    @property
    def is_cached(self) -> bool:
        return self.fill is not None

    @property
    def lane(self) -> int:
        return self.core * LANES + (ISSUE if self.is_cached else self.instruction.pipe)


class CacheWatch:
    """It looks in on the detector at each row that touches a line which is both cached and shared."""

    def __init__(self, program: Program, rows: Any, order: Order) -> None:
        self._program, self._order, self._rows = program, order, rows
        self._accesses: defaultdict[tuple[int, int], list[_Access]] = defaultdict(list)  # by core and row
        for access in _contested(program):
            self._accesses[access.core, access.row].append(access)
        self._writes: defaultdict[_Line, dict[tuple[int, int], _Access]] = defaultdict(dict)  # the last of each sort
        self._fetched: dict[tuple[int, _Line], Clocks] = {}  # what a core knew as it last fetched a line
        self.found: dict[object, Finding] = {}

    def stops(self) -> list[int]:
        """The places in the detector's rows after which to call `look`."""
        if not self._accesses:
            return []
        keys = self._rows["core"].astype(np.int64) << 32 | self._rows["row"]
        return list(np.flatnonzero(np.isin(keys, [core << 32 | row for core, row in self._accesses])).tolist())

    def look(self, place: int) -> None:
        for access in self._accesses[int(self._rows["core"][place]), int(self._rows["row"][place])]:
            clock = self._order.clocks[access.core * LANES + access.instruction.pipe]
            (self._through_cache if access.is_cached else self._past_cache)(access, clock)
            if access.writes:
                self._writes[access.line][access.lane, access.bits] = access

    def _past_cache(self, copy: _Access, clock: Clocks) -> None:
        for store in self._writes[copy.line].values():
            if store.is_cached and not self._has_landed(store, copy, clock):
                if copy.writes:
                    self._overwritten(copy, store, is_too_old=False)
                elif store.bits & copy.bits:
                    self._unflushed(store, copy)

    def _through_cache(self, access: _Access, clock: Clocks) -> None:
        if access.row == access.fill:
            self._fetched[access.core, access.line] = clock.copy()
        at_fetch = self._fetched[access.core, access.line]
        for write in self._writes[access.line].values():
            if write.lane == access.lane or (write.instruction.site, access.instruction.site) in self.found:
                continue
            if self._has_landed(write, access, at_fetch):
                continue
            has_landed_since = self._has_landed(write, access, clock)
            if access.writes:
                self._overwritten(write, access, is_too_old=has_landed_since or not write.is_cached)
            elif write.bits & access.bits:
                (self._unflushed if write.is_cached and not has_landed_since else self._stale)(write, access)

    def _has_landed(self, write: _Access, other: _Access, clock: Clocks) -> bool:
        """Whether the holder of a clock, on the core of `other`, knows that a write is in GM."""
        if write.core == other.core and write.is_cached:
            return write.flush < other.row
        if write.core != other.core and not self._order.is_connected:
            return False
        return bool(clock[write.lane % len(clock)] >= (write.flush if write.is_cached else write.row))

    def _unflushed(self, store: _Access, reader: _Access) -> None:
        state = "is never flushed" if store.flush == NEVER else "is flushed too late"
        self._report(
            store,
            reader,
            f"{self._name(reader)} reads bytes of {_where(store)}, that {self._name(store)} has left in its data "
            f"cache. Flags and barriers do not write the line back, and it {state}. Call {_FLUSH} on it after the "
            "store and before the signal, or store from UB.",
        )

    def _stale(self, write: _Access, reader: _Access) -> None:
        self._report(
            write,
            reader,
            f"{self._name(reader)} reads {_where(reader)}, from its data cache, which may have fetched the line before "
            f"{self._name(write)} wrote there. Wait for that write, and then call {_FLUSH} on the line before reading.",
        )

    def _overwritten(self, write: _Access, store: _Access, is_too_old: bool) -> None:
        if is_too_old:
            cure = f"Wait for the other write, and call {_FLUSH} before the store if the core has used the line."
        else:
            cure = f"Call {_FLUSH} after the first store, and order the second after that."
        self._report(
            write,
            store,
            f"{self._name(store)} and {self._name(write)} write the same {LINE_BYTES}-byte line of {_where(store)}. "
            f"The data cache writes the line back whole, as it was fetched, so one overwrites the other. {cure} "
            f"Or keep them {LINE_BYTES} bytes apart, or store from UB.",
        )

    def _name(self, access: _Access) -> str:
        return f"{access.instruction.op} on {self._program.cores[access.core].name}"

    def _report(self, first: _Access, second: _Access, message: str) -> None:
        sites = first.instruction.site, second.instruction.site
        if sites not in self.found:
            is_polled = first.core != second.core and self._program.has_polling
            message += " Ignore this if the loop that polls GM orders them." * is_polled
            self.found[sites] = finding_at(sites, "race", message, "warning" if is_polled else "error")


def _where(access: _Access) -> str:
    tensor, line = access.line
    return f"'{tensor.name}' in GM, at offset {line * LINE_BYTES:,}"


def _contested(program: Program) -> Iterator[_Access]:
    """The accesses to each line that is cached, is written, and has more than one user."""
    by_line: defaultdict[_Line, list[_Access]] = defaultdict(list)
    for access in _scalar_accesses(program):
        by_line[access.line].append(access)
    cached: defaultdict[Buffer, list[int]] = defaultdict(list)
    for tensor, line in by_line:
        cached[tensor].append(line)
    for tensor, lines in cached.items():
        for access in _copies(program, tensor, np.sort(lines)):
            by_line[access.line].append(access)
    for accesses in by_line.values():
        if any(access.writes for access in accesses) and len({access.lane for access in accesses}) > 1:
            yield from accesses


def _scalar_accesses(program: Program) -> Iterator[_Access]:
    written = {i.dst.buffer for i in program.instructions if i.dst}
    watched = program.column(lambda i: i.kind == Kind.SCALAR and i.gm and i.gm.buffer in written, bool)
    for index, accesses in enumerate(cached_accesses(program) if watched.any() else ()):
        ids = program.cores[index].ids
        for row, offset, fill, flush in np.transpose(accesses)[watched[ids[accesses.rows]]].tolist():
            instruction, (line, start) = program.instructions[ids[row]], divmod(offset, LINE_BYTES)
            assert instruction.gm is not None
            bits = _bits(start, start + instruction.gm.pattern.nbytes)
            yield _Access(index, row, instruction, (instruction.gm.buffer, line), bits, fill, flush)


def _copies(program: Program, tensor: Buffer, lines: Ints) -> Iterator[_Access]:
    """Those that touch any of these lines."""
    wanted = program.column(lambda i: i.kind == Kind.TRANSFER and i.gm and i.gm.buffer is tensor, bool)
    extents = np.array([i.gm.pattern.extent if i.gm else (0, 0) for i in program.instructions])
    for index, (core, ids) in enumerate(zip(program.cores, program.gm_ids, strict=True)):
        first, last = np.searchsorted(lines, (extents[ids] + core.offsets[:, None] - (0, 1)) // LINE_BYTES + (0, 1)).T
        rows = program.gm_rows(core)
        for place in np.flatnonzero(wanted.take(ids) & (first < last)).tolist():
            instruction = program.instructions[ids[place]]
            for line, bits in _covered(instruction, int(core.offsets[place]), lines).items():
                yield _Access(index, int(rows[place]), instruction, (tensor, line), bits)


def _covered(copy: Instruction, offset: int, lines: Ints) -> dict[int, int]:
    """The bytes that it touches in each of these lines."""
    assert copy.gm is not None
    starts, lengths = copy.gm.pattern.merged().intervals()
    starts, ends, covered = starts + offset, starts + offset + lengths, defaultdict[int, int](int)
    first, last = np.searchsorted(lines, [starts // LINE_BYTES, (ends - 1) // LINE_BYTES + 1])
    for run in np.flatnonzero(first < last):
        for line in lines[first[run] : last[run]].tolist():
            covered[line] |= _bits(int(starts[run]) - line * LINE_BYTES, int(ends[run]) - line * LINE_BYTES)
    return covered


def _bits(start: int, end: int) -> int:
    return (1 << min(end, LINE_BYTES)) - (1 << max(start, 0))
