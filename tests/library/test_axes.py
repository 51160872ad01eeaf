"""The routines that fill, sum, scan, rank, mask and lay out, against NumPy, in the scratch that the host asks for."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.isa.architecture import architecture_of
from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library import axis_scratch, layout_tiling, layouts, ranking, ranking_tiling
from ascsim.library.layouts import Confusion
from ascsim.library.matrix import Matrix
from ascsim.library.reduce import Reduction
from ascsim.library.routine import Room
from tests.support.benches import A2, CHIPS, V310, V950, assert_among, assert_only
from tests.support.routines import assert_close, compute, launch, normal, padded

AR, RA = adv.ReducePattern.AR, adv.ReducePattern.RA
each_chip = pytest.mark.parametrize("chip", CHIPS)
two_chips = pytest.mark.parametrize("chip", [A2, V950])
floats = pytest.mark.parametrize("dtype", ["f4", "f2"])


def fill_twice(values, chip=A2, count=20_003):
    def kernel(x, y):
        asc.TPipe()
        for address, value in zip((x, y), values, strict=True):
            adv.fill(asc.GlobalTensor(address)[8:], count, value)

    arrays = [np.ones(20_032, "f4") for _ in range(2)]
    return ascsim.launch(kernel, *arrays, chip=chip), arrays


@each_chip
def test_fill_writes_just_its_count(chip):
    result, (x, y) = fill_twice((0, 0), chip, 20_000 if chip == V310 else 20_003)
    assert not result.errors
    assert x.tolist() == y.tolist() == [1] * 8 + [0] * (20_000 + 3 * (chip != V310)) + [1] * (21 + 3 * (chip == V310))


def test_a_fill_with_another_value_races_with_the_last_and_one_past_the_end_is_named():
    assert_among(fill_twice((0, 1))[0], "race", "duplicate")
    assert_only(fill_twice((0, 0), count=80_000)[0], "out-of-bounds", "counts elements")


@each_chip
@pytest.mark.parametrize(("count", "dtype"), [(5, "f4"), (43, "f2"), (64, "i4"), (300, "i2"), (131, "f4")])
def test_arange(count, dtype, chip):
    y = compute(lambda t: adv.arange(t.y, -7, 3, count), chip=chip, y=np.zeros(count, dtype)).y
    assert y.tolist() == list(range(-7, 3 * count - 7, 3))


@two_chips
@floats
@pytest.mark.parametrize("shape", [(3, 20), (2, 333)], ids=str)
def test_sum_and_mean(shape, dtype, chip):
    x, size = np.round(normal(*shape, dtype=dtype) * 4), np.dtype(dtype).itemsize

    def body(t):
        adv.sum(t.sums, t.x, shape, t.tmp)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        adv.mean(t.means, t.x, shape, t.tmp, in_fp32=shape[0] == 2)

    scratch = max(axis_scratch.row_sum(shape[1], size), axis_scratch.row_mean(shape[1], size, 4))
    left = compute(body, scratch, chip, x=padded(x), sums=np.zeros(len(x), dtype), means=np.zeros(len(x), dtype))
    assert left.sums.tolist() == x.sum(1, "f8").tolist()
    assert_close(left.means, x.mean(1, "f8"))


@two_chips
def test_xor_sum(chip):
    a, b = np.random.default_rng(0).integers(0, 99, (2, 128), "i2")
    left = compute(lambda t: adv.reduce_xor_sum(t.y, t.a, t.b, 128, t.tmp), 768, chip, a=a, b=b, y=np.zeros(1, "i2"))
    assert left.y[0] == (a ^ b).sum()


@pytest.mark.parametrize(("chip", "reuses"), [(A2, False), (A2, True), (V950, False)])
@pytest.mark.parametrize(("pattern", "shape"), [(AR, (9, 5)), (AR, (3, 64)), (AR, (5, 77)), (RA, (5, 21))], ids=str)
@pytest.mark.parametrize("kind", ["prod f4", "mean f4", "any u1", "all u1", "all f4"])
def test_the_other_reductions_by_a_pattern(kind, pattern, shape, reuses, chip):
    (name, dtype), noise = kind.split(), normal(*shape)
    is_rare = noise > np.quantile(noise, 1 - 0.7 / shape[pattern])
    x = {"any": is_rare, "all": ~is_rare}.get(name, 1 + noise / 8).astype(dtype)
    scratch = axis_scratch.reduction(Reduction[name.upper()], pattern, *shape, x.itemsize, reuses)

    def body(t):
        getattr(adv, f"reduce_{name}")(t.y, t.x, shape, True, t.tmp, pattern=pattern, is_reuse_source=reuses)

    left = compute(body, scratch, chip, x=padded(x, name == "any"), y=np.zeros(shape[1 - pattern], dtype))
    assert_close(left.y, getattr(x.astype("f8"), name)(int(pattern)))


@two_chips
@floats
@pytest.mark.parametrize(("shape", "axis", "least"), [((5, 48), 0, 0), ((37, 16), 1, 0), ((19, 64), 1, 1)], ids=str)
def test_cumsum(shape, axis, least, dtype, chip):
    x = normal(*shape, dtype=dtype)
    scratch = axis_scratch.cumsum(*shape, x.itemsize, axis == 1)[least]

    def body(t):
        adv.cumsum(t.y, t.last, t.x, shape, t.tmp, is_last_axis=axis == 1)

    left = compute(body, scratch, chip, x=x, y=0 * x, last=0 * x[0])
    assert_close(left.y, x.cumsum(axis, "f8"))
    assert left.last.tolist() == left.y[-1].tolist()


def test_the_950_broadcasts_along_several_axes():
    x, y = np.arange(15, dtype="i2").reshape(3, 1, 5, 1), np.zeros((3, 2, 5, 7), "i2")

    def body(t):
        adv.broadcast(t.y, t.x, y.shape, x.shape)

    assert (compute(body, chip=V950, x=x, y=y).y == x).all()
    assert_only(launch(body, x=x, y=y), "unsupported", "one axis")


@pytest.mark.parametrize("dtype", ["u1", "f2", "i8"])
@pytest.mark.parametrize("descending", [False, True])
def test_the_950s_sort_is_stable(dtype, descending):
    x = np.random.default_rng(0).integers(0, 20, 100).astype(dtype)

    def body(t):
        adv.sort(t.y, t.order, t.x, None, 100, descending=descending)

    left = compute(body, chip=V950, x=x, y=0 * x, order=np.zeros(100, "u4"))
    order = sorted(range(100), key=lambda place: float(x[place]) * (-1) ** descending)
    assert (left.order.tolist(), left.y.tolist()) == (order, x[order].tolist())


def check_top_k(shape, k, dtype, chip, largest=True, labelled=False):
    x, is_small = np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape).astype(dtype), shape[0] > 3
    labels = 1000 + np.arange(x.size if is_small else shape[1], dtype="i4").reshape(-1, shape[1])
    problem = ranking_tiling.Problem(shape[1], shape[0], k, x.itemsize, labelled, is_small, largest)
    scratch = ranking_tiling.top_k_scratch(architecture_of(ascsim.load_chip(chip)), problem)
    values, indices = (each if is_small else padded(each) for each in (0 * x[:, :k], np.zeros((len(x), k), "i4")))

    def body(t):
        adv.top_k(
            t.y, t.indices, t.x, t.labels if labelled else None, k, shape, t.tmp, is_largest=largest, is_small=is_small
        )

    left = compute(body, scratch, chip, x=x, labels=labels, y=values, indices=indices)
    order = np.argsort(-x if largest else x)[:, :k]
    assert left.y[:, :k].tolist() == np.take_along_axis(x, order, 1).tolist()
    assert left.indices[:, :k].tolist() == (np.take_along_axis(labels, order, 1) if labelled else order).tolist()


@each_chip
@floats
@pytest.mark.parametrize(("shape", "k"), [((2, 32), 5), ((3, 224), 40), ((2, 672), 9), ((5, 32), 7)], ids=str)
def test_top_k(shape, k, dtype, chip):
    check_top_k(shape, k, dtype, chip)
    check_top_k(shape, k, dtype, chip, largest=False, labelled=True)


def test_a_finished_row_of_top_k_has_the_number_of_columns_as_its_indices():
    def body(t):
        how, room = ranking.Request(2, 32, 30, 8, True, False), Room(t.tmp.ref, 640)
        ranking.top_k(here(), ranking.Ranked(t.y.ref, t.i.ref), ranking.Ranked(t.x.ref, None), t.done.ref, how, room)

    x = -np.arange(64, dtype="f4")
    left = compute(body, 640, x=x, y=x[:16], i=np.zeros(16, "i4"), done=np.uint8([0, 1]))
    assert left.i.tolist() == [*range(8), *[30] * 8]


@two_chips
@floats
@pytest.mark.parametrize(("mask_type", "pitch", "reuses"), [("u1", 160, True), ("i2", 176, False), ("i4", 168, True)])
def test_select_by_a_mask_of_elements(mask_type, pitch, reuses, dtype, chip):
    x, mask = normal(4, 160, dtype=dtype), (normal(4, pitch, seed=1) > 0).astype(mask_type)
    scratch = 1024 + (not reuses) * 640 * mask.itemsize

    def body(t):
        adv.select(t.y, t.x, -9, t.mask, (4, 160, pitch), t.tmp, is_reuse_mask=reuses)
        adv.select(t.z, -9, t.x, t.other, (4, 160, pitch), t.tmp, is_reuse_mask=reuses)

    left = compute(body, scratch, chip, x=x, mask=mask, other=mask, y=0 * x, z=0 * x)
    assert (left.y == np.where(mask[:, :160], -9, x)).all()
    assert (left.z == np.where(mask[:, :160], x, -9)).all()


@two_chips
@floats
@pytest.mark.parametrize("pitch", [96, 128, 12, 32])
def test_drop_out_by_bytes_and_by_bits(pitch, dtype, chip):
    x, kept = normal(3, 96, dtype=dtype), normal(3, 96, seed=1) > 0
    mask = kept.astype("u1") if pitch >= 96 else np.packbits(kept, 1, "little")
    mask = np.pad(mask, ((0, 0), (0, pitch - mask.shape[1])))
    left = compute(
        lambda t: adv.drop_out(t.y, t.x, t.mask, 0.25, (3, 96, pitch), t.tmp), 512, chip, x=x, mask=mask, y=x
    )
    assert (left.y == 4 * x * kept).all()


@each_chip
@floats
def test_pad_and_unpad(dtype, chip):
    x = normal(5, 27, dtype=dtype)

    def body(t):
        adv.pad(t.y, t.x, x.shape, 2, 3, 9)
        adv.unpad(t.z, t.y, (5, 29))
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        layouts.pad(here(), t.again.ref, Matrix(t.y.ref, 5, 29, 32), 0, 2, 4)

    left = compute(body, chip=chip, x=x, y=padded(x), z=np.zeros((5, 29), dtype), again=padded(x))
    wanted = np.pad(x, ((0, 0), (2, 3)), constant_values=9)
    assert (left.y.tolist(), left.z.tolist()) == (wanted.tolist(), wanted[:, :29].tolist())
    wanted[:, 29:31] = 4
    assert left.again.tolist() == wanted.tolist()


@each_chip
@floats
@pytest.mark.parametrize("shape", [(16, 48), (64, 16)], ids=str)
def test_transpose(shape, dtype, chip):
    x = normal(*shape, dtype=dtype)
    assert (compute(lambda t: adv.transpose(t.y, t.x, shape), chip=chip, x=x, y=0 * x.T).y == x.T).all()


def nz(x):
    """The last two axes as columns of fractals, padded with 0."""
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % 16)])
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-2, -3)


@pytest.mark.parametrize("columns", [32, 20])
@pytest.mark.parametrize("kind", Confusion, ids=lambda kind: kind.name)
def test_the_layouts_of_a_tiling(kind, columns):
    heads = 1 + normal(2, 3, 16, columns, dtype="f2")
    swapped, shape = heads.swapaxes(1, 2), heads.shape
    joined, widen = swapped.reshape(2, 16, -1), lambda x: nz(x).swapaxes(-2, -3)
    if kind < Confusion.TRANSPOSE_ND2ND_ONLY:
        sources = [nz(heads), nz(heads), nz(joined), nz(joined), nz(heads), nz(heads)]
        x, wanted = (
            sources[kind - 1],
            [widen(swapped), nz(swapped), nz(heads), widen(heads), widen(joined), nz(joined)][kind - 1],
        )
    else:
        x = heads[0, 0, :, :16] if kind == Confusion.TRANSPOSE_ND2ND_ONLY else heads[0]
        shape, wanted = x.shape, x.transpose([int(axis) for axis in kind.name[-3:].replace("NLY", "10")])
    planned = layout_tiling.transposed_shape(kind, layout_tiling.transpose_tiling(kind, shape, 1024, 2))
    left = compute(lambda t: layouts.transpose(here(), t.y.ref, t.x.ref, kind, planned), chip=V950, x=x, y=wanted + 5)
    assert (left.y == wanted).all()


@pytest.mark.parametrize(
    ("code", "words", "body"),
    [
        ("field-range", "multiple of 32", lambda t: adv.top_k(t.x, t.i, t.x, None, 2, (1, 40), t.tmp)),
        ("field-range", "multiples of 16", lambda t: adv.transpose(t.x, t.x, (8, 16))),
        ("field-range", "whole blocks", lambda t: adv.pad(t.x, t.x, (2, 5), 0, 1)),
        ("unsupported", "Only the 950", lambda t: adv.sort(t.x, None, t.x, None, 8)),
        ("unsupported", "not int32", lambda t: adv.sum(t.i, t.i, (1, 8), t.tmp)),
        ("out-of-bounds", "needs 2,048 bytes", lambda t: adv.cumsum(t.x, None, t.x, (2, 16), t.tmp)),
    ],
)
def test_a_call_that_cannot_work_is_named(code, words, body):
    assert_only(launch(body, 1024, x=normal(256), i=np.zeros(64, "i4")), code, words)
