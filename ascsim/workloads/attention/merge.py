"""The end of a launch with split keys: each part's output counts by its share of the softmax's whole sum."""

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads.rows.arithmetic import LANES, View

from .buffers import Part, allocate
from .config import HIDDEN, Config, Tensors
from .lanes import Share, by_rows, output_of, store_output, sync
from .tasks import Schedule

E = asc.HardEvent
_ROWS = LANES // 8  # at a time, so that one repeat holds a block for each


def merge_parts(config: Config, schedule: Schedule, gm: Tensors) -> None:
    """All vector cores share it, once every part is in GM."""
    asc.sync_all()
    chunked = [(merge, Share(*rows)) for merge in schedule.merges for rows in chunks(merge.task.rows, _ROWS)]
    for (task, first_part, parts), share in chunked[asc.get_block_idx() :: asc.get_block_num() * config.vector_cores]:
        row = first_part * config.rows + share.first_row
        out = output_of(config, gm.out, schedule.origins[task.sequence], task)
        _merge(
            config, parts, task.tokens, share, gm.part_outputs[row * config.value_pitch], gm.part_log_sums[8 * row], out
        )


@asc.replayable
def _merge(
    config: Config,
    parts: int,
    tokens: int,
    share: Share,
    outputs: asc.GlobalTensor,
    log_sums: asc.GlobalTensor,
    out: asc.GlobalTensor,
) -> None:
    rows, pitch = share.rows, config.value_pitch
    incoming, (sums,), (narrow,), (figures,), (weights,) = allocate(asc.TPosition.VECCALC, _buffers(config, parts))
    asc.data_copy(weights, log_sums, asc.DataCopyParams(parts, rows, config.rows - rows, _ROWS - rows))
    sync(E.MTE2_V)
    with asc.vector_function():
        _softmax_of_columns(View(weights, LANES), parts, 8 * rows, figures)
        asc.duplicate(sums, 0, rows * pitch)
        for part in range(parts):
            slot = part % 2
            if part >= 2:
                asc.wait_flag(E.V_MTE2, slot)
            asc.data_copy(incoming[slot], outputs[part * config.rows * pitch], rows * pitch)
            sync(E.MTE2_V)
            weight = View(weights[part * LANES], 8, 8)
            by_rows(asc.mul_add_dst, rows, View(sums, pitch), View(incoming[slot], pitch), weight)
            if part + 2 < parts:
                asc.set_flag(E.V_MTE2, slot)
        store_output(config, out, tokens, share, sums, narrow)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def _buffers(config: Config, parts: int) -> list[Part]:
    """They take the place of all others, which the barrier has freed."""
    size = _ROWS * config.value_pitch
    return [
        Part("part", asc.float32, size, 2),
        Part("merged sums", asc.float32, size),
        Part("merged output", config.dtype, size),
        Part("figures of all parts", asc.float32, LANES),
        Part("weights of the parts", asc.float32, parts * LANES),
    ]


def _softmax_of_columns(matrix: View, rows: int, columns: int, scratch: asc.LocalTensor) -> None:
    figures = View(scratch, 0)
    asc.duplicate(scratch, HIDDEN, LANES)
    by_rows(asc.max, rows, figures, matrix, figures, columns=columns)
    by_rows(asc.sub, rows, matrix, matrix, figures, columns=columns)
    by_rows(asc.exp, rows, matrix, matrix, columns=columns)
    asc.duplicate(scratch, 0, LANES)
    by_rows(asc.add, rows, figures, matrix, figures, columns=columns)
    by_rows(asc.div, rows, matrix, matrix, figures, columns=columns)
