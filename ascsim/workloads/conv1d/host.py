"""The default mapping of causal_conv1d, which follows the hosts of vllm-ascend's CausalConv1d and CausalConv1dV310."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.casting import check_type
from ascsim.workloads.kit import Chip, Launch, Placeholder, ScenarioError, as_dtype, declare, family_of
from ascsim.workloads.rows.transfers import column_tiles

from .kernel import Buffers, Span, Tiling, causal_conv1d
from .problem import Kernel, Mapping, Problem

_TILES = (4096, 2048, 1024, 512, 384, 192)  # the vendor's choices
_ALIGN = 16  # channels
_PER_TOKEN, _PER_TAP = 10, 2  # instructions, at the least


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    dtype, is_310p = as_dtype(problem.dtype), family_of(chip) == "310P"
    check_type(dtype.name, chip)
    kernel: Kernel = mapping.kernel or ("update" if is_310p or max(problem.seq_lens) == 1 else "fn")
    cores, block = _cores(problem, mapping, chip), 32 // dtype.sizeof()
    tile = _tile(problem, mapping, kernel, cores, chip)
    tensors = _tensors(problem, chip)
    declare(problem.tokens * max(1, problem.channels // tile) * (_PER_TOKEN + _PER_TAP * problem.width), tensors)

    tiles = column_tiles(problem.channels, tile, 1 if chip.padded_copy else block)
    spans = _by_tokens(problem, max(1, cores // len(tiles))) if kernel == "fn" else _by_sequence(problem)
    tiling = Tiling(
        channels=problem.channels,
        width=problem.width,
        channel_tiles=tiles,
        padded_copy=chip.padded_copy,
        from_bias=problem.bias or is_310p,
        in_registers=kernel == "fn",
    )
    block_dim = min(cores, len(spans) * len(tiles))
    return Launch(
        causal_conv1d,
        block_dim,
        [tiling, spans, *tensors],
        mapping=Mapping(cores, kernel, tile),
        tiling={"block_dim": block_dim, "token_spans": len(spans), "channel_tiles": len(tiles)},
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
    )


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    parts = (1, 2, 4, 8, 48) if _can_share(problem, chip) else (chip.vector_cores,)
    return {
        "cores": sorted({max(1, chip.vector_cores // part) for part in parts}),
        "kernel": ["fn", "update"],
        "channels_per_tile": [
            None,
            *(t for t in (*_TILES, 64) if t < problem.channels and t <= _widest(problem, chip)),
        ],
    }


def _can_share(problem: Problem, chip: Chip) -> bool:
    """Without a padded copy, rows shorter than a block go through the scalar cache, whose lines cores cannot share."""
    return chip.padded_copy or as_dtype(problem.dtype).nbytes(problem.channels) >= 32


def _cores(problem: Problem, mapping: Mapping, chip: Chip) -> int:
    if _can_share(problem, chip):
        return mapping.cores or chip.vector_cores
    if mapping.cores not in (None, 1):
        raise ScenarioError(
            f"mapping.cores: must be 1, since {chip.name} cannot copy as few as {problem.channels} channels"
        )
    return 1


def _widest(problem: Problem, chip: Chip) -> int:
    dtype, tiles = as_dtype(problem.dtype), range(_ALIGN, chip.ub_bytes, _ALIGN)
    fitting = bisect_left(tiles, True, key=lambda tile: Buffers.of(dtype, problem.width, tile).total > chip.ub_bytes)
    return _ALIGN * max(1, fitting)


def _tile(problem: Problem, mapping: Mapping, kernel: Kernel, cores: int, chip: Chip) -> int:
    widest, tile = min(_TILES[0], _widest(problem, chip)), mapping.channels_per_tile
    if tile is None and kernel == "fn":
        tile = _fn_tile(problem.channels, widest, cores)
    elif tile is None:
        must_split = family_of(chip) == "310P" and len(problem.seq_lens) > cores
        choices = [t for t in _TILES if t <= widest and not (must_split and t >= problem.channels)]
        tile = _update_tile(problem, choices or [widest], cores)
    elif tile < problem.channels and tile % _ALIGN:
        raise ScenarioError(
            f"mapping.channels_per_tile: must be all the channels, or a multiple of {_ALIGN}, not {tile}"
        )
    return min(tile, problem.channels)


def _fn_tile(channels: int, widest: int, cores: int) -> int:
    """As wide as can be, but in a number of tiles that divides the cores."""
    least = ceildiv(channels, widest)
    tiles = next((count for count in range(least, cores) if cores % count == 0), least)
    return widest if tiles == least else align_up(ceildiv(channels, tiles), _ALIGN)


def _update_tile(problem: Problem, choices: list[int], cores: int) -> int:
    """The fewest tasks that busy every core, or else the most. Tiles that divide the channels are preferred."""
    exact = [tile for tile in choices if problem.channels % tile == 0]
    tasks = {tile: len(problem.seq_lens) * ceildiv(problem.channels, tile) for tile in exact or choices}
    enough = [tile for tile in tasks if tasks[tile] >= cores]
    return max(enough) if enough else min(tasks)


def _by_sequence(problem: Problem) -> tuple[Span, ...]:
    return tuple(Span(first, last, i) for i, (first, last) in enumerate(pairwise(problem.starts)) if first < last)


def _by_tokens(problem: Problem, parts: int) -> tuple[Span, ...]:
    """Equal runs of tokens. A cut near a sequence's start moves on, until the tokens after it need no state."""
    starts, cuts = problem.starts, {problem.tokens}
    for cut in range(0, problem.tokens, ceildiv(problem.tokens, parts)):
        sequence = bisect_right(starts, cut) - 1
        start, end = starts[sequence : sequence + 2]
        cuts.add(cut if cut == start else min(max(cut, start + problem.width - 1), end))
    return tuple(Span(first, last, bisect_right(starts, first) - 1) for first, last in pairwise(sorted(cuts)))


def _tensors(problem: Problem, chip: Chip) -> list[Placeholder]:
    def given(name: str, *shape: int) -> Placeholder:
        return Placeholder(shape, problem.dtype, name=name, role="input", spare_bytes=0 if chip.padded_copy else 32)

    return [
        given("x", problem.tokens, problem.channels),
        given("weight", problem.width, problem.channels),
        Placeholder(len(problem.seq_lens) + 1, "int32", name="starts", role="input", values=problem.starts),
        Placeholder((problem.tokens, problem.channels), problem.dtype, name="y", role="output"),
        Placeholder(problem.state_shape, problem.dtype, name="state", role="inout"),
        *[given("bias", problem.channels)] * problem.bias,
    ]
