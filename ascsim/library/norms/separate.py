"""Normalize, which is given each row's mean and variance, and the LayerNorm that finds them and then calls it."""

from itertools import product
from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanewise import ADD, ADDS, DUPLICATE, MUL, MULS, SUB
from ascsim.isa.op import Op, Ref
from ascsim.library.matrix import Matrix
from ascsim.library.norms import in_registers
from ascsim.library.norms.in_registers import Affine
from ascsim.library.norms.layer import is_sound, sum_in_place
from ascsim.library.routine import Room, at
from ascsim.library.steps import Steps
from ascsim.program.instruction import Pipe
from ascsim.recorder.core import Core

_ONLY_950 = "a 950 to leave out a statistic, or to give the variance"


class Statistics(NamedTuple):
    """A value for each row, in fp32. An output that is None is not wanted."""

    means: Ref | None
    variances: Ref | None
    rstd: Ref | None


def normalize(
    core: Core, dst: Ref, given: Statistics, src: Matrix, affine: Affine, epsilon: float, scratch: Room
) -> None:
    """Of the statistics, only the reciprocals of the deviations are an output."""
    assert given.means is not None
    assert given.variances is not None
    with Steps(core, "Normalize", scratch) as steps:
        if not (is_sound(steps, src, 1) and steps.demands(bool(given.rstd) or not steps.follows, _ONLY_950)):
            return
        if steps.follows:
            _normalize(steps, dst, given, src, affine, epsilon)
            return
        x = in_registers.widened(steps, src)
        in_registers.with_rows(steps, SUB, x.ref, x, in_registers.exact_copy(steps, x.rows, given.means))
        in_registers.deliver(
            steps, x.rows, given.rstd, in_registers.scale(steps, dst, x, given.variances, epsilon, affine)
        )


def layer_norm(
    core: Core, dst: Ref, wanted: Statistics, src: Matrix, affine: Affine, epsilon: float, split: int, scratch: Room
) -> None:
    """A2's library sets the padding of the source to 0."""
    with Steps(core, "LayerNorm", scratch) as steps:
        if not is_sound(steps, src, split):
            return
        if not steps.follows:
            x = in_registers.widened(steps, src)
            means, variances = in_registers.centre(steps, x)
            found = means, variances, in_registers.scale(steps, dst, x, variances, epsilon, affine)
            for target, statistic in zip(wanted, found, strict=True):
                in_registers.deliver(steps, x.rows, target, statistic)
        elif steps.demands(bool(wanted.means and wanted.rstd), _ONLY_950) and wanted.means:
            _clear_padding(steps, src)
            variances = steps.take(src.rows)
            for first, rows in chunks(src.rows, split):
                part = src._replace(ref=src.at(first), rows=rows)
                _find_moments(steps, at(wanted.means, first), at(variances, first), part, split)
            _normalize(steps, dst, wanted._replace(variances=variances), src, affine, epsilon)


def _clear_padding(steps: Steps, src: Matrix) -> None:
    if src.columns < src.pitch:
        ones = steps.take(0, src.ref.dtype)
        steps.step(DUPLICATE, src.pitch, ones, scalar=0)
        steps.step(ADDS, src.columns, ones, ones, scalar=1)
        for row in range(src.rows):
            steps.each(MUL, src.pitch, src.at(row), src.at(row), ones)
        steps.barrier()


def _load(steps: Steps, dst: Ref, src: Matrix) -> None:
    if src.ref.dtype is float32:
        steps.copy(dst, src.ref, src.rows * src.pitch)
        steps.barrier()
    else:
        steps.convert(src.rows * src.pitch, dst, src.ref)


def _find_moments(steps: Steps, means: Ref, variances: Ref, src: Matrix, split: int) -> None:
    x, size = src._replace(ref=steps.take(0)), src.rows * src.pitch
    _load(steps, x.ref, src)
    steps.step(MULS, size, x.ref, x.ref, scalar=1 / src.columns)
    sum_in_place(steps, means, x.at(split), x)
    steps.hand_over(Pipe.V, Pipe.S)
    _load(steps, x.ref, src)
    for row in range(src.rows):
        mean = steps.read(at(means, row))
        steps.hand_over(Pipe.S, Pipe.V)
        steps.each(ADDS, src.columns, x.at(row), x.at(row), scalar=mean and -mean)
    steps.barrier()
    steps.step(MUL, size, x.ref, x.ref, x.ref)
    steps.step(MULS, size, x.ref, x.ref, scalar=1 / src.columns)
    sum_in_place(steps, variances, x.at(split), x)
    steps.barrier()


def _normalize(steps: Steps, dst: Ref, given: Statistics, src: Matrix, affine: Affine, epsilon: float) -> None:
    means, variances, rstd = given
    assert means is not None and variances is not None and rstd is not None  # noqa: PT018
    widens = any(vector and vector.dtype is not float32 for vector in affine)
    if not steps.has_room(float32.nbytes(max(2 * src.pitch * (1 + widens), src.rows))):
        return
    split = min(steps.floats // (2 * src.pitch) - widens, src.rows)
    work, filled = steps.take(split * src.pitch), steps.take(split * src.pitch)
    in_registers.reciprocal_roots(steps, rstd, variances, epsilon, src.rows, work)
    vectors = [(op, _wide(steps, vector, src)) for op, vector in zip((MUL, ADD), affine, strict=True) if vector]
    for first, rows in chunks(src.rows, split):
        x = src._replace(ref=work, rows=rows)
        steps.convert(rows * src.pitch, work, src.at(first))
        steps.hand_over(Pipe.V, Pipe.S)
        _with_values(steps, SUB, x, at(means, first), filled)
        _with_values(steps, MUL, x, at(rstd, first), filled)
        for row, (op, vector) in product(range(rows), vectors):
            steps.step(op, src.columns, x.at(row), x.at(row), vector)
        steps.convert(rows * src.pitch, at(dst, first * src.pitch), work)


def _wide(steps: Steps, vector: Ref, src: Matrix) -> Ref:
    if vector.dtype is float32:
        return vector
    steps.convert(src.columns, wide := steps.take(src.pitch), vector)
    return wide


def _with_values(steps: Steps, op: Op, x: Matrix, values: Ref, filled: Ref) -> None:
    """The scalar pipe reads each row's value, and a Duplicate fills a row with it."""
    for row in range(x.rows):
        value = steps.read(at(values, row))
        steps.hand_over(Pipe.S, Pipe.V)
        steps.each(DUPLICATE, x.pitch, at(filled, row * x.pitch), scalar=value)
    steps.barrier()
    steps.step(op, x.rows * x.pitch, x.ref, x.ref, filled)
