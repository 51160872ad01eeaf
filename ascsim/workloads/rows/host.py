"""A row operator's default mapping: the widest tile that fits, then as many rows as fit."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

from attrs import evolve, frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.buffers import LIBRARY_BYTES, MAX_ROWS
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, declare, family_of
from ascsim.workloads.quantising import INT8_PEAK

from . import habits
from .arithmetic import LANES
from .by_row import with_factors
from .footprint import Footprint
from .kernel import Release, Tiling, row_kernel
from .problem import DequantProblem, Factors, FusedMapping, Mapping, Problem, Tail
from .stages import Operator, Stream
from .transfers import column_tiles

_PER_PASS, _PER_SCALAR_STEP = 6, 3  # instructions, at the least
_LINE_ROWS, _LINE_SCALES = 32, 16  # this many fill whole 64-byte lines, at any width; int8 takes twice the rows
_ONE_STEP = 1.001 / INT8_PEAK  # as a share of the largest quantised value


def _largest(most: int, fits: Callable[[int], bool]) -> int:
    return max(1, bisect_left(range(1, most + 1), True, key=lambda size: not fits(size)))


@frozen
class Host:
    problem: type
    operator: Callable[[Any], Operator]
    usual: habits.Rule
    mapping: type[Mapping] = FusedMapping
    own_tile_factors: Factors | None = None  # in place of the usual ones, if a mapping sets `rows_per_tile`

    def prepare(self, problem: Problem | DequantProblem, mapping: Mapping, chip: Chip) -> Launch:
        operator = self.operator(problem)
        check_type(operator.dtype.name, chip)
        tail, granule = _tail(operator, mapping, chip), _granule(operator, chip)
        usual, granules = self.usual(operator, problem.rows, chip), ceildiv(problem.rows, granule)
        cores = mapping.cores or _cores(granules, usual, chip)
        band = min(ceildiv(granules, cores) * granule, problem.rows)

        rows, columns, buffers = self._tile(operator, mapping, band, usual, chip)
        chosen = evolve(
            mapping,
            cores=cores,
            rows_per_tile=rows,
            cols_per_tile=columns * operator.halves,
            buffers=buffers,
            tail=tail,
        )
        factors = self._factors(mapping, usual) if columns == operator.width else "vector"
        chosen = evolve(chosen, factors=factors) if isinstance(chosen, FusedMapping) else chosen
        operator = with_factors(operator, factors)

        tensors = _tensors(operator, problem.rows, chip)
        declare(_instructions(operator, problem.rows, (rows, columns), tail, chip), tensors)
        tiles = column_tiles(operator.width, columns, 1 if chip.padded_copy else operator.block)
        tiling = Tiling(
            rows=problem.rows,
            band_granule=granule,
            tile_rows=rows,
            column_tiles=tiles,
            buffers=buffers,
            tail=tail,
            padded_copy=chip.padded_copy,
            paired_maxima=family_of(chip) == "310P",
            release=_release(operator, usual),
            in_registers=chip.register_vector,
            folds_by_column=factors == "vector" and not chip.register_vector,
            tile_ops=usual.tile_ops,
        )
        return Launch(
            row_kernel,
            cores,
            [operator, tiling, [tensor.name for tensor in tensors], *tensors],
            mapping=chosen,
            tiling={"block_dim": cores, "rows_per_core": band, "column_tiles": len(tiles)},
            cores=cores,
            kernel_type=asc.KernelType.AIV_ONLY,
        )

    def _factors(self, mapping: Mapping, usual: habits.Habits) -> Factors:
        if not isinstance(mapping, FusedMapping):
            return "vector"
        implied = self.own_tile_factors if mapping.rows_per_tile else None
        return mapping.factors or implied or usual.factors

    def _tile(
        self, operator: Operator, mapping: Mapping, band: int, usual: habits.Habits, chip: Chip
    ) -> tuple[int, int, int]:
        """Its rows, its columns, and the slots in each queue."""

        def fits(rows: int, columns: int, buffers: int) -> bool:
            needed = Footprint(operator, rows, columns, chip.padded_copy).total_bytes(buffers)
            return needed <= chip.ub_bytes - LIBRARY_BYTES

        least, buffers = mapping.rows_per_tile or 1, mapping.buffers or usual.buffers
        only_one_fits = fits(least, operator.width, 1) and not fits(least, operator.width, buffers)
        if only_one_fits and not mapping.buffers and any(stage.has_statistics for stage in operator.stages):
            buffers = 1  # a second one is not worth reading each row twice
        columns = _tile_width(mapping, operator, lambda columns: fits(least, columns, buffers))
        most = _largest(min(usual.most_rows, MAX_ROWS, band), lambda rows: fits(rows, columns, buffers))
        return mapping.rows_per_tile or ceildiv(band, ceildiv(band, most)), columns, buffers

    def space(self, problem: Problem | DequantProblem, chip: Chip) -> dict[str, list[Any]]:
        cores = sorted({min(problem.rows, max(1, chip.vector_cores // part)) for part in (48, 8, 4, 2, 1)})
        rows = [rows for rows in (1, 2, 4, 8, 16, 32, 64) if rows <= problem.rows]
        return {
            "cores": cores,
            "rows_per_tile": [None, *rows],
            "buffers": [1, 2],
            "tail": ["mask", "split", "scalar"],
            **({"factors": ["vector", "scalar"]} if self.mapping is FusedMapping else {}),
        }


def _cores(granules: int, usual: habits.Habits, chip: Chip) -> int:
    if usual.cores:
        return min(usual.cores, granules, chip.vector_cores)
    return ceildiv(granules, ceildiv(granules, chip.vector_cores))


def _tail(operator: Operator, mapping: Mapping, chip: Chip) -> Tail:
    tail: Tail = mapping.tail or ("mask" if chip.padded_copy else "split")
    if tail == "mask" and operator.width % operator.block and not chip.padded_copy:
        raise ScenarioError(
            f"mapping.tail: mask needs a padded copy for rows of {operator.width * 32 // operator.block} bytes, "
            f"which is not a multiple of 32, and {chip.name} has none. Use split or scalar."
        )
    return tail


def _granule(operator: Operator, chip: Chip) -> int:
    """The rows that are dealt together, so that no two cores' scalar stores share a cache line."""
    if chip.padded_copy:
        return 1
    if operator.width < operator.block:
        return max(_LINE_ROWS, 2 * operator.block)
    return _LINE_SCALES if any(stream.per == "row" for stream in operator.outputs) else 1


def _release(operator: Operator, usual: habits.Habits) -> Release:
    """fp32 is worked on in its slot, and rounded to int8 from there."""
    if operator.dtype is asc.float32:
        return "stored" if operator.outputs[0].dtype is asc.int8 else "computed"
    return "widened" if usual.frees_early else "computed"


def _tile_width(mapping: Mapping, operator: Operator, fits: Callable[[int], bool]) -> int:
    width, halves = operator.width, operator.halves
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


def _tensors(operator: Operator, rows: int, chip: Chip) -> list[Placeholder]:
    def tensor(stream: Stream, **options: Any) -> Placeholder:
        return Placeholder(stream.shape(rows, operator.width), operator.type_of(stream), name=stream.tensor, **options)

    spare = 0 if chip.padded_copy else 32
    return [
        *(tensor(s, role="input", spare_bytes=spare) for s in operator.inputs + operator.weights if not s.part),
        *(
            tensor(s, role="output", tolerance=_ONE_STEP * (s.dtype is asc.int8))
            for s in operator.outputs
            if not s.part
        ),
    ]


def _instructions(operator: Operator, total_rows: int, tile: tuple[int, int], tail: Tail, chip: Chip) -> int:
    """A floor. Without a padded copy, rows that are not whole blocks apart are copied one by one."""
    (rows, columns), width = tile, operator.width
    down, across = ceildiv(total_rows, rows), ceildiv(width, columns)
    passes = 1 + sum(stage.has_statistics for stage in operator.stages) * (across > 1)
    streams = [s for s in operator.inputs * passes + operator.outputs if s.per == "element" and s.heads == 1]
    ragged = sum(bool(operator.type_of(s).nbytes(s.parts * width) % 32) for s in streams)
    by_row = ragged * (rows > 1 and not chip.padded_copy)
    arithmetic = sum(stage.steps for stage in operator.stages)
    steps = arithmetic + sum(operator.type_of(s).sizeof() == 2 for s in streams)
    on_scalars = (width // columns * (columns % LANES) + width % columns % LANES) * (tail == "scalar")
    per_row = _PER_SCALAR_STEP * (steps - len(operator.stages)) * on_scalars + by_row * across
    return down * across * (_PER_PASS * passes + arithmetic + steps) + total_rows * per_row
