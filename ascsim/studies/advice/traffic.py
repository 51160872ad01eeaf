"""Changes to how a kernel's tensors lie in GM, and to how often it reads them."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ascsim.base.arith import align_up
from ascsim.engine.edits import scaled, with_costs, with_memory
from ascsim.engine.tables import Tables
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import on_tick
from ascsim.hardware.transfer_costs import TransferCost
from ascsim.isa import op_of
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, contiguous
from ascsim.program.timeline import Floats
from ascsim.studies.advice.change import Change, quoted
from ascsim.studies.advice.rerun import Rerun

Layout = Callable[[Instruction, Chip], Pattern]
"""Another pattern for a transfer's side in GM, which then starts on a cache line."""

_CHEAPER, _WASTEFUL = 0.85, 0.9
_REREAD = 1.9
_SPILT = 1.3
_ANY_CAPACITY_BYTES = 1 << 50


def traffic_remedies(rerun: Rerun) -> Iterator[Change]:
    yield from _layouts(rerun)
    yield from _reuse_of_l2(rerun)


def _priced(move: Instruction, pattern: Pattern, chip: Chip) -> TransferCost:
    gm = move.gm
    moved = move.with_operands(lambda operand: operand._replace(pattern=pattern) if operand is gm else operand)
    return op_of(move).cost.price_transfer(moved, 0, chip)


def _repriced(rerun: Rerun, price: Callable[[Instruction], TransferCost]) -> NDArray[Any]:
    """Per shape."""
    once = cache(lambda number: price(rerun.program.instructions[number]))
    return np.array(list(map(once, rerun.tables.transfers.instructions.tolist())), rerun.tables.costs.transfers.dtype)


def _pattern(move: Instruction) -> Pattern:
    assert move.gm is not None
    return move.gm.pattern


def _aligned(move: Instruction, chip: Chip) -> Pattern:
    pattern = _pattern(move)
    if not pattern.merged().loops and pattern.runs[0][1] % BLOCK_BYTES == 0:
        return pattern
    runs = tuple((offset, align_up(length, BLOCK_BYTES)) for offset, length in pattern.runs)
    return Pattern(runs, tuple((count, _good_pitch(stride, chip)) for count, stride in pattern.loops))


def _good_pitch(stride: int, chip: Chip) -> int:
    """A large power of two gets one more line, since it would reach only some slices of L2."""
    pitch = align_up(stride, chip.line_bytes)
    return pitch + chip.line_bytes if pitch and pitch % chip.l2_conflict_pitch_bytes == 0 else pitch


def _longer_rows(move: Instruction, chip: Chip) -> Pattern:
    """To or from UB, a contiguous tile needs one burst. The cube's go row by row, so theirs are half as many."""
    pattern = _pattern(move)
    if any(operand.buffer.memory == "UB" for operand, _ in move.accesses):
        return contiguous(pattern.nbytes)
    (rows, pitch), row_bytes = (pattern.loops or ((1, 0),))[-1], pattern.runs[0][1]
    if len(pattern.runs) > 1 or rows % 2 or pitch < 2 * row_bytes:
        return pattern
    return Pattern(((0, 2 * row_bytes),), (*pattern.loops[:-1], (rows // 2, pitch)))


def _layouts(rerun: Rerun) -> Iterator[Change]:
    if found := _laid_out(rerun, _aligned):
        useful = rerun.summary.efficiency()["dma_efficiency"] or 1
        because = f", because only {useful:.0%} of the bytes charged are useful" * (useful < _WASTEFUL)
        lines = f"cache lines of {rerun.chip.line_bytes} bytes"
        advice = f"Pad {found.names} so that rows and tiles start on {lines}{because}"
        yield found.change(f"rows of {found.names} that start on cache lines", advice)
    if found := _laid_out(rerun, _longer_rows):
        advice = f"Choose tiles of {found.names} with longer rows, or a layout in which a tile is contiguous"
        yield evolve(found.change(f"longer rows in the tiles of {found.names}", advice), bound="at most")


class _LaidOut(NamedTuple):
    rerun: Rerun
    is_cheaper: NDArray[np.bool_]  # per shape
    shapes: NDArray[Any]

    @property
    def names(self) -> str:
        return _names(self.rerun, self.is_cheaper)

    def change(self, description: str, advice: str) -> Change:
        rerun, edit = self.rerun, partial(with_costs, transfers=self.shapes)
        sites = rerun.costliest(_of_instructions(rerun, self.is_cheaper))
        return Change(description, _pipe_of(rerun, self.is_cheaper), edit, _moving(rerun), advice=advice, sites=sites)


def _laid_out(rerun: Rerun, layout: Layout) -> _LaidOut | None:
    """Those tensors whose transfers it makes clearly cheaper."""
    transfers, old = rerun.tables.transfers, rerun.tables.costs.transfers
    new = _repriced(rerun, lambda move: _priced(move, layout(move, rerun.chip), rerun.chip))
    is_cheaper = np.zeros(len(old), bool)
    for figure in ("hit_cycles", "dram_bytes", "l2_bytes"):
        before, after = (_by_tensor(rerun, shapes[figure] * transfers.counts) for shapes in (old, new))
        is_cheaper |= (after < _CHEAPER * before)[transfers.tensors]
    new[~is_cheaper] = old[~is_cheaper]
    return _LaidOut(rerun, is_cheaper, new) if is_cheaper.any() else None


def doubled_transfers(rerun: Rerun, chosen: NDArray[np.bool_]) -> Tables:
    """Each of the chosen instructions takes half of what one of twice its bytes would, where that is less."""

    def price(move: Instruction) -> TransferCost:
        pattern = _pattern(move)
        if pattern.loops:
            (count, stride), *inner = pattern.loops
            return _priced(move, pattern._replace(loops=((2 * count, stride), *inner)), rerun.chip)
        return _priced(move, Pattern(tuple((offset, 2 * length) for offset, length in pattern.runs)), rerun.chip)

    shapes, own = rerun.tables.costs.transfers.copy(), chosen[rerun.tables.transfers.instructions]
    alone, doubled = _repriced(rerun, lambda move: _priced(move, _pattern(move), rerun.chip)), _repriced(rerun, price)
    for figure in ("hit_cycles", "miss_cycles", "follow_cycles", "dram_bytes"):
        factors = np.minimum(1, doubled[figure] / np.maximum(2 * alone[figure], 1e-9))
        shapes[figure] = list(map(on_tick, shapes[figure] * np.where(own, factors, 1)))
    return with_costs(rerun.tables, transfers=shapes)


def _reread(rerun: Rerun) -> Floats:
    """Per shape, how often its tensor is read. That is 0 unless it is often, and the kernel never writes it."""
    transfers, shapes = rerun.tables.transfers, rerun.tables.costs.transfers
    asked = _by_tensor(rerun, shapes["useful_bytes"] * transfers.counts * ~shapes["writes"])
    times, is_constant = asked / np.maximum(rerun.distinct_bytes, 1), _by_tensor(rerun, shapes["writes"]) == 0
    return np.where(is_constant & (times >= _REREAD) & (asked > asked.sum() / 10), times, 0)[transfers.tensors]


def rarer_loads(rerun: Rerun) -> Iterator[Change]:
    times = _reread(rerun)
    chosen = _of_instructions(rerun, is_reread := times > 0)

    def edit(tables: Tables) -> Tables:
        """What misses is needed once in any case."""
        shapes, halved = tables.costs.transfers, scaled(tables, occupancy=np.where(chosen, 0.5, 1)).costs.transfers
        halved["miss_cycles"], halved["l2_bytes"] = shapes["miss_cycles"], shapes["l2_bytes"] / (1 + is_reread)
        return with_costs(tables, transfers=halved)

    if is_reread.any():
        names, often = _names(rerun, is_reread), f"a byte comes {times[is_reread].min():,.0f} times"
        yield Change(
            f"half as many loads of {names}",
            "MTE2",
            edit,
            _moving(rerun),
            advice=f"Load {names} half as often, by larger blocks or by reuse on the chip: {often}",
            sites=rerun.costliest(chosen),
            bound="at most",
        )


def _reuse_of_l2(rerun: Rerun) -> Iterator[Change]:
    spilt = rerun.run.timeline.traffic.dram_read_bytes / max(1, rerun.distinct_bytes.sum())
    if spilt < _SPILT or not (is_reread := _reread(rerun) > 0).any():
        return
    names, kept = _names(rerun, is_reread), rerun.tables.costs.transfers.copy()
    bypasses = not kept["allocates"][is_reread].all()
    kept["allocates"] |= is_reread
    cure = f"Let {names} through L2" if bypasses else f"Order the tiles so that {names} is used again while L2 has it"
    yield Change(
        "each byte read from DRAM only once",
        "DRAM",
        lambda tables: with_memory(with_costs(tables, transfers=kept), l2_capacity_bytes=_ANY_CAPACITY_BYTES),
        _moving(rerun),
        advice=f"{cure}, because DRAM sends each byte {spilt:.1f} times",
        sites=rerun.costliest(_of_instructions(rerun, is_reread)),
        bound="at most",
    )


def _by_tensor(rerun: Rerun, amounts: Floats) -> Floats:
    """From amounts per shape. The last entry is for what lies in none of the kernel's tensors."""
    count = len(rerun.program.tensors) + 1
    return np.bincount(rerun.tables.transfers.tensors % count, amounts, count).astype(np.float64)


def _of_instructions(rerun: Rerun, shapes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    chosen = np.zeros(len(rerun.program.instructions), bool)
    chosen[rerun.tables.transfers.instructions[shapes]] = True
    return chosen


def _names(rerun: Rerun, shapes: NDArray[np.bool_]) -> str:
    moves = map(rerun.program.instructions.__getitem__, rerun.tables.transfers.instructions[shapes].tolist())
    return quoted(move.gm.buffer.name for move in moves if move.gm)


def _pipe_of(rerun: Rerun, shapes: NDArray[np.bool_]) -> str:
    """The busiest of those that carry them."""
    pipes = {Pipe(pipe).name for pipe in rerun.program.pipes[rerun.tables.transfers.instructions[shapes]].tolist()}
    return max(sorted(pipes), key=lambda pipe: rerun.summary.demands.get(pipe, 0))


def _moving(rerun: Rerun) -> float:
    return rerun.critical("DRAM", "L2", "MTE2", "MTE3", "FIX")
