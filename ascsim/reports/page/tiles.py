"""Which tile or expert of a matmul each row serves. Each rule names nothing unless all the launch bears it out.

- A cube core's write-outs follow its schedule in order, if their sizes add up to each tile's exactly. An Mmad serves
  the write-out that next reads its sums.
- A store to an output with a row for each row of the groups lies in the tile that holds its first and last element.
- A tensor with a slice of weights, biases or scales for each group is read by expert, if every core reads the
  slices in the order of its block's groups.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import align_up
from ascsim.base.dtypes import DataType
from ascsim.hardware.fractals import c0, scale_bytes
from ascsim.isa.cube import Product
from ascsim.program.instruction import Buffer, Instruction, Operand
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.runs.record import Plan
from ascsim.scheduling.grid import Tile

_NONE = -1


class Tiles(NamedTuple):
    names: list[str]
    by_row: dict[int, Ints]  # per core, an index into `names`, or -1


class _Accesses(NamedTuple):
    """Those of one core to one tensor, with the offsets of their first and last bytes."""

    core: int
    rows: Ints
    first: Ints
    last: Ints


def tiles_of(plan: Plan) -> Tiles:
    program, groups = plan.program, [tuple(group) for group in plan.details.get("matmul", {}).get("groups", ())]
    schedule = [[Tile(*tile) for tile in own] for own in plan.schedule] if groups else []
    if len(schedule) != program.blocks or not any(schedule):
        return Tiles([], {})
    tiles, has_experts = [tile for own in schedule for tile in own], False
    by_row = {index: np.full(len(core.ids), _NONE) for index, core in enumerate(program.cores)}
    for tensor, (operand, accesses) in _accesses(program).items():
        if tensor.kind == "output":
            for own, numbers in zip(accesses, _stored_tiles(operand, accesses, groups, tiles), strict=False):
                by_row[own.core][own.rows] = numbers
        elif experts := _experts(program, operand, accesses, groups, schedule):
            has_experts = True
            for own, numbers in zip(accesses, experts, strict=True):
                by_row[own.core][own.rows] = len(tiles) + numbers
    firsts, sums = list(accumulate(map(len, schedule), initial=0)), _Sums.of(program)
    for index, core in enumerate(program.cores):
        for rows, numbers in sums.tiles(core.ids, schedule[core.block]):
            by_row[index][rows] = firsts[core.block] + numbers
    word = "expert" if has_experts else "group"
    names = [f"{word} {tile.group}, " * (len(groups) > 1) + _area(tile) for tile in tiles]
    return Tiles(names + [f"expert {number}" for number in range(len(groups) * has_experts)], by_row)


def _area(tile: Tile) -> str:
    rows, columns = (f"{start} to {start + n - 1}" for start, n in ((tile.m_offset, tile.m), (tile.n_offset, tile.n)))
    return f"rows {rows}, columns {columns}"


def _accesses(program: Program) -> dict[Buffer, tuple[Operand, list[_Accesses]]]:
    """For each input and output that is accessed in one type alone, with one of its operands."""
    operands = [instruction.gm for instruction in program.instructions]
    by_tensor = defaultdict[Buffer, list[Operand]](list)
    for operand in filter(None, operands):
        by_tensor[operand.buffer].append(operand)
    plain = [t for t, own in by_tensor.items() if t.kind in ("input", "output") and len({o.dtype for o in own}) == 1]
    numbers = np.array([plain.index(o.buffer) if o and o.buffer in plain else _NONE for o in operands], np.int64)
    extents = np.array([o.span if o else (0, 0) for o in operands], np.int64).reshape(-1, 2)
    found = {tensor: (by_tensor[tensor][0], list[_Accesses]()) for tensor in plain}
    for index, core in enumerate(program.cores):
        rows, ids = program.gm_rows(core), program.gm_ids[index]
        first, last = core.offsets + extents[ids, 0], core.offsets + extents[ids, 1] - 1
        for number, tensor in enumerate(plain):
            if (own := (numbers[ids] == number) & (first <= last)).any():
                found[tensor][1].append(_Accesses(index, rows[own], first[own], last[own]))
    return found


def _stored_tiles(
    operand: Operand, accesses: Sequence[_Accesses], groups: Sequence[Sequence[int]], tiles: Sequence[Tile]
) -> list[Ints]:
    """The tile of each access, or nothing."""
    tops, n = list(accumulate((m for m, _, _ in groups), initial=0)), groups[0][1]
    if not accesses or operand.dtype.bits < 8 or operand.buffer.nbytes != operand.dtype.nbytes(tops[-1] * n):
        return []
    top, left = np.divmod(np.concatenate([own.first for own in accesses]) // operand.dtype.sizeof(), n)
    bottom, right = np.divmod(np.concatenate([own.last for own in accesses]) // operand.dtype.sizeof(), n)
    found, order = np.full(len(top), _NONE), np.argsort(top, kind="stable")
    sorted_tops = top[order]
    for number, tile in enumerate(tiles):
        low, high = tops[tile.group] + tile.m_offset, tops[tile.group] + tile.m_offset + tile.m
        near = order[slice(*np.searchsorted(sorted_tops, [low, high]))]
        is_inside = (tile.n_offset <= left[near]) & (left[near] <= right[near]) & (right[near] < tile.n_offset + tile.n)
        found[near[is_inside & (bottom[near] < high)]] = number
    return np.split(found, np.cumsum([len(own.rows) for own in accesses])[:-1])


def _experts(
    program: Program,
    operand: Operand,
    accesses: Sequence[_Accesses],
    groups: Sequence[Sequence[int]],
    schedule: Sequence[Sequence[Tile]],
) -> list[Ints]:
    """The slice of each access, or nothing."""
    (_, n, k), (each, rest) = groups[0], divmod(operand.buffer.nbytes, len(groups))
    could_be_x = operand.buffer.nbytes in _sizes(operand.dtype, sum(m for m, _, _ in groups), k)
    is_sliced = len(groups) > 1 and not rest and all(group[2] == k for group in groups)
    if could_be_x or not is_sliced or each not in _sizes(operand.dtype, n, k):
        return []
    slices = [own.first // each for own in accesses]
    for own, numbers in zip(accesses, slices, strict=True):
        dealt = (tile.group for tile in schedule[program.cores[own.core].block])
        if not all(number in dealt for number, _ in groupby(numbers.tolist())):  # each search goes on from the last
            return []
    return slices


def _sizes(dtype: DataType, rows: int, k: int) -> set[int]:
    """The bytes of a matrix, plain or in fractals, of a value for each of its rows, and of its MX scales."""
    fractals = align_up(rows, c0(dtype)) * align_up(k, 16), align_up(rows, 16) * align_up(k, c0(dtype))
    return {*map(dtype.nbytes, (rows * k, *fractals, rows)), rows * scale_bytes(k)}


class _Sums(NamedTuple):
    """Per instruction, its use of L0C."""

    address: Ints
    is_product: Ints
    written_out: Ints  # elements

    @classmethod
    def of(cls, program: Program) -> "_Sums":
        def use(i: Instruction) -> tuple[int, int, int]:
            if isinstance(i.params, Product) and i.dst:
                return i.dst.address, 1, 0
            if i.srcs and i.srcs[0].buffer.memory == "L0C" and i.dst and i.dst.buffer.memory == "GM":
                return i.srcs[0].address, 0, 8 * i.dst.pattern.nbytes // i.dst.dtype.bits
            return _NONE, 0, 0

        return cls(*np.array(list(map(use, program.instructions)), np.int64).reshape(-1, 3).T)

    def tiles(self, ids: Ints, own: Sequence[Tile]) -> Iterator[tuple[Ints, Ints]]:
        """Rows of a core, and their places in its schedule."""
        outs = np.flatnonzero(self.written_out[ids])
        written, due = np.cumsum(self.written_out[ids[outs]]), np.cumsum([tile.m * tile.n for tile in own])
        if not (len(outs) and len(own) and written[-1] == due[-1] and np.isin(due, written).all()):
            return
        numbers, products = np.searchsorted(due, written), np.flatnonzero(self.is_product[ids])
        yield outs, numbers
        for address in np.unique(self.address[ids[outs]]):
            readers, rows = self.address[ids[outs]] == address, products[self.address[ids[products]] == address]
            following = np.searchsorted(outs[readers], rows)
            is_read = following < readers.sum()
            yield rows[is_read], numbers[readers][following[is_read]]
