"""A row operator's default mapping: the widest tile that fits, then as many rows as fit, on as few cores as pay."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.base.dtypes import as_dtype
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads.contract import Launch, Placeholder
from ascsim.workloads.needs import declare
from ascsim.workloads.rows.arithmetic import LANES
from ascsim.workloads.rows.kernel import Footprint, Tiling, row_kernel
from ascsim.workloads.rows.operators import Operator
from ascsim.workloads.rows.problem import MAX_TILE_ROWS, Mapping, Problem, Tail

_LIBRARY_BYTES = 8 << 10  # the top of UB, which library routines such as Brcb may use
_ELEMENTS_WORTH_A_CORE, _ELEMENTS_PER_RAGGED_STORE = 4096, 256
_PER_PASS, _PER_SCALAR_STEP = 6, 3  # instructions, at the least
_LINE_ROWS = 32  # this many rows of any width fill whole 64-byte lines


def _largest(most: int, fits: Callable[[int], bool]) -> int:
    return max(1, bisect_left(range(1, most + 1), True, key=lambda size: not fits(size)))


@frozen
class Host:
    operator: type[Operator]

    def prepare(self, problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
        operator, dtype = self.operator(problem), as_dtype(problem.dtype)
        halves, width, block = len(operator.outputs), operator.width, 32 // dtype.sizeof()
        if dtype.name not in chip.cast_types:
            raise ScenarioError(f"problem.dtype: {chip.name} has no {dtype}. Use fp16 or fp32.")
        if problem.cols % halves:
            raise ScenarioError(
                f"problem.cols: rope turns pairs of elements, so the width must be even, not {problem.cols}"
            )
        tail: Tail = mapping.tail or ("mask" if chip.padded_copy else "split")
        if tail == "mask" and width % block and not chip.padded_copy:
            raise ScenarioError(
                f"mapping.tail: mask needs a padded copy for rows of {dtype.nbytes(width)} bytes, "
                "which is not a multiple "
                f"of 32, and {chip.name} has none. Use split or scalar."
            )
        granule = _LINE_ROWS if width < block and not chip.padded_copy else 1
        # In published profiles of the vendor's A2 norms, load, compute and store times add up, so they use one buffer.
        buffers = mapping.buffers or (1 if operator.has_statistics and chip.vendor_tilings == "A2" else 2)
        granules = ceildiv(problem.rows, granule)
        row_work = align_up(problem.cols, LANES) + _ELEMENTS_PER_RAGGED_STORE * halves * bool(width % block)
        worthwhile = ceildiv(problem.rows * row_work, _ELEMENTS_WORTH_A_CORE)
        cores = mapping.cores or min(chip.vector_cores, granules, worthwhile)
        band = min(ceildiv(granules, cores) * granule, problem.rows)

        def fits(rows: int, columns: int) -> bool:
            return (
                Footprint(operator, dtype, rows, columns, chip.padded_copy).total_bytes(buffers)
                <= chip.ub_bytes - _LIBRARY_BYTES
            )

        columns = _tile_width(mapping, width, halves, lambda columns: fits(mapping.rows_per_tile or 1, columns))
        most = _largest(min(MAX_TILE_ROWS, band), lambda rows: fits(rows, columns))
        rows = mapping.rows_per_tile or ceildiv(band, ceildiv(band, most))
        tensors = _tensors(operator, problem, 0 if chip.padded_copy else 32)
        declare(_instructions(operator, problem, (rows, columns), tail, 1 if chip.padded_copy else block), tensors)
        column_tiles = list(chunks(width, columns))
        if len(column_tiles) > 1 and column_tiles[-1][1] < block and not chip.padded_copy:
            # The last store must be at least a block long, so it takes one from the tile before.
            (before, size), (start, rest) = column_tiles[-2:]
            column_tiles[-2:] = (before, size - block), (start - block, rest + block)

        tiling = Tiling(
            problem.rows, granule, rows, tuple(column_tiles), buffers, tail, chip.padded_copy, family_of(chip) == "310P"
        )
        return Launch(
            row_kernel,
            cores,
            [operator, tiling, [tensor.name for tensor in tensors], *tensors],
            mapping=Mapping(cores, rows, columns * halves, buffers, tail),
            tiling={"block_dim": cores, "rows_per_core": band, "column_tiles": len(column_tiles)},
            cores=cores,
            kernel_type=asc.KernelType.AIV_ONLY,
        )

    def space(self, problem: Problem, chip: Chip) -> dict[str, list[Any]]:
        cores = sorted({min(problem.rows, max(1, chip.vector_cores // part)) for part in (48, 8, 4, 2, 1)})
        rows = [rows for rows in (1, 2, 4, 8, 16, 32, 64) if rows <= problem.rows]
        return {"cores": cores, "rows_per_tile": [None, *rows], "buffers": [1, 2], "tail": ["mask", "split", "scalar"]}


def _tile_width(mapping: Mapping, width: int, halves: int, fits: Callable[[int], bool]) -> int:
    if mapping.cols_per_tile is None:
        if fits(width):
            return width
        most = LANES * _largest(ceildiv(width, LANES), lambda repeats: fits(repeats * LANES))
        return min(width, align_up(ceildiv(width, ceildiv(width, most)), LANES))
    if mapping.cols_per_tile < width * halves and mapping.cols_per_tile % (32 * halves):
        raise ScenarioError(
            f"mapping.cols_per_tile: must be the whole width, or a multiple of {32 * halves}, "
            f"not {mapping.cols_per_tile}"
        )
    return min(width, mapping.cols_per_tile // halves)


def _tensors(operator: Operator, problem: Problem, spare: int) -> list[Placeholder]:
    shapes: dict[str, tuple[int, ...]] = {s.tensor: (problem.rows, s.parts * operator.width) for s in operator.inputs}
    shapes |= dict.fromkeys(operator.weights, (operator.width,))
    inputs = [
        Placeholder(shape, problem.dtype, name=name, role="input", spare_bytes=spare) for name, shape in shapes.items()
    ]
    return [*inputs, Placeholder((problem.rows, problem.cols), problem.dtype, name="y", role="output")]


def _instructions(operator: Operator, problem: Problem, tile: tuple[int, int], tail: Tail, block: int) -> int:
    """A floor. Rows that are not whole blocks apart are copied one by one."""
    (rows, columns), width = tile, operator.width
    row_tiles, column_tiles = ceildiv(problem.rows, rows), ceildiv(width, columns)
    passes = 2 if operator.has_statistics and column_tiles > 1 else 1
    streams = operator.inputs * passes + operator.outputs
    by_row = sum(bool(stream.parts * width % block) for stream in streams) * (rows > 1)
    steps = operator.steps + len(streams) * (problem.dtype != "fp32")
    on_scalars = (width // columns * (columns % LANES) + width % columns % LANES) * (tail == "scalar")
    per_row = _PER_SCALAR_STEP * (steps - 1) * on_scalars + by_row * column_tiles
    return row_tiles * column_tiles * (_PER_PASS * passes + operator.steps + steps) + problem.rows * per_row
