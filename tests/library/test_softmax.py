"""The softmaxes against FP64, each in just the scratch that the host asks for."""

import numpy as np
import pytest

from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library.routine import Room
from ascsim.library.softmax import flash, flash_v3, plain, tiling
from ascsim.library.softmax.plan import Call, Shape
from tests.support.benches import A2, V310, V950, assert_only
from tests.support.routines import assert_close, compute, launch, normal, padded

TYPES = pytest.mark.parametrize("types", ["f4 f4", "f2 f2", "f2 f4"])
# Each takes another way through the reduction: by its columns, and by whether it has more rows than repeats.
SHAPES = [(1, 5), (1, 64), (1, 100), (11, 40), (3, 64), (9, 100), (2, 330), (9, 200), (2, 512), (3, 700), (2, 2100)]
BASIC = [(8, 64), (16, 192), (8, 512), (8, 640), (8, 1024)]


class Case:
    def __init__(self, shape, types="f4 f4", packed=False):
        self.shape, (self.dtype, self.statistic) = shape, types.split()
        self.x = normal(*shape, dtype=self.dtype) * 3
        self.wide, self.src, self.packed = self.x.astype("f8"), padded(self.x), packed
        self.problem = tiling.Problem(*self.src.shape, self.x.itemsize, np.dtype(self.statistic).itemsize)

    def spread(self, values=0, dtype=None):
        dtype = np.dtype(dtype or self.statistic)
        return np.full((len(self.x), 1 if self.packed else 32 // dtype.itemsize), values, dtype)

    def run(self, body, scratch, chip=A2, **more):
        arrays = {"src": self.src, "dst": np.zeros_like(self.src), "sum": self.spread(), "max": self.spread()}
        left = compute(body, scratch, chip, **arrays | more)
        left.dst = left.dst[:, : self.shape[1]]
        return left

    def moments(self, floor=-np.inf):
        maxima = np.maximum(self.wide.max(1, keepdims=True), floor)
        powers = np.exp(self.wide - maxima)
        return powers, powers.sum(1, keepdims=True), maxima


def check_softmax(case, chip=A2, least=False, **options):
    nbytes = tiling.flash_scratch(case.problem, False, False)[least]
    planned = tiling.host_tiling(case.problem, nbytes // 4, tiling.softmax_row(case.problem))
    left = case.run(
        lambda t: adv.softmax(t.dst, t.sum, t.max, t.src, planned, t.tmp, shape=case.shape, **options), nbytes, chip
    )
    powers, sums, maxima = case.moments()
    for found, wanted in ((left.dst, powers / sums), (left.sum, sums), (left.max, maxima)):
        assert_close(found, wanted)
    return left.result


@TYPES
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_softmax(shape, types):
    check_softmax(Case(shape, types))


@TYPES
@pytest.mark.parametrize("shape", [(3, 30), (2, 200)], ids=str)
def test_softmax_row_by_row_in_the_least_scratch(shape, types):
    if types == "f2 f2" and shape[1] <= 64:
        shape = shape[0], 70
    check_softmax(Case(shape, types), least=True)


@TYPES
@pytest.mark.parametrize("shape", BASIC[:3], ids=str)
def test_softmax_in_a_basic_block(shape, types):
    check_softmax(Case(shape, types), basic_block=True)


@pytest.mark.parametrize("chip", [V310, V950])
@pytest.mark.parametrize(("shape", "types"), [((1, 70), "f2 f2"), ((260, 20), "f4 f4"), ((3, 700), "f2 f4")], ids=str)
def test_on_other_chips_it_owns_up_to_standing_in(chip, shape, types):
    assert check_softmax(Case(shape, types), chip, least=True).to_dict()["stand_ins"] == ["SoftMax"]


def test_the_instructions_of_a_small_softmax_on_paper():
    result = check_softmax(Case((4, 16)))
    program = result.plan.program
    names = [program.instructions[number].op.name for number in program.cores[0].ids]
    work = [name for name in names if name not in ("pipe_barrier", "data_copy")]
    assert work == [
        "whole_reduce_max",
        "brcb",
        "copy",
        "sub",
        "sub",
        "exp",
        "whole_reduce_sum",
        "brcb",
        "copy",
        "div",
        "div",
    ]
    assert "stand_ins" not in result.to_dict()


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_with_no_statistics_and_no_tiling_it_cuts_the_rows_to_its_scratch(dtype):
    case = Case((21, 90), f"{dtype} f4")
    left = case.run(lambda t: adv.softmax(t.dst, None, None, t.src, None, t.tmp, shape=case.shape), 7000)
    powers, sums, _ = case.moments()
    assert_close(left.dst, powers / sums)


@TYPES
def test_in_nz(types):
    case = Case((32, 48), types)
    fractals = case.x.reshape(32, 3, 16).swapaxes(0, 1).reshape(32, 48)

    def body(t):
        adv.softmax(t.dst, t.sum, t.max, t.src, None, t.tmp, data_format_nz=True, shape=(32, 41))

    left, case.wide = case.run(body, 0, src=fractals), case.wide[:, :41]
    powers, sums, _ = case.moments()
    assert_close(left.dst.reshape(3, 32, 16).swapaxes(0, 1).reshape(32, 48)[:, :41], powers / sums)


@pytest.mark.parametrize(("shape", "dtype", "chip"), [((5, 20), "f4", A2), ((2, 200), "f2", A2), ((5, 20), "f2", V950)])
def test_log_softmax_is_to_base_ten(shape, dtype, chip):
    case = Case(shape, f"{dtype} {dtype}")
    left = case.run(lambda t: adv.log_softmax(t.dst, t.sum, t.max, t.src, t.tmp, shape=shape), 8192, chip)
    powers, sums, _ = case.moments()
    assert_close(left.dst, np.log10(powers / sums))


@TYPES
@pytest.mark.parametrize(("shape", "basic"), [((11, 40), False), ((8, 128), True)], ids=str)
def test_simple_softmax_takes_its_statistics(shape, basic, types):
    case = Case(shape, types)

    def body(t):
        adv.simple_softmax(t.dst, t.sum, t.max, t.src, None, t.tmp, basic_block=basic, shape=shape)

    left = case.run(body, 8192 if basic else 2500, sum=case.spread(4), max=case.spread(9))
    assert_close(left.dst, np.exp(case.wide - 9) / 4)


def check_flash(case, updates, basic=False, chip=A2, least=False):
    nbytes = tiling.flash_v2_scratch(case.problem, basic, case.packed)[least]
    planned = tiling.flash_v2_host_tiling(case.problem, nbytes // 4, basic, case.packed)
    old_sums, old_maxima = (normal(len(case.x), 1, dtype="f2", seed=seed) + 7 for seed in (1, 2))

    def body(t):
        update, options = (t.factors, t.sum, t.max) if updates else None, {"basic_block": basic, "packed": case.packed}
        adv.softmax_flash_v2(t.dst, t.sum, t.max, t.src, update, planned, t.tmp, shape=case.shape, **options)

    before = {"sum": case.spread(old_sums), "max": case.spread(old_maxima), "factors": case.spread(0, case.dtype)}
    left = case.run(body, nbytes, chip, **before)
    powers, sums, maxima = case.moments(old_maxima if updates else -np.inf)
    factors = np.exp(old_maxima - maxima) * updates
    for found, wanted in zip((left.dst, left.max, left.factors), (powers, maxima, factors), strict=True):
        assert_close(found, wanted)
    assert_close(left.sum, sums + factors * old_sums)


@TYPES
@pytest.mark.parametrize("updates", [False, True])
@pytest.mark.parametrize("shape", [(11, 40), (3, 700), *BASIC], ids=str)
def test_flash_v2(shape, updates, types):
    check_flash(Case(shape, types), updates, basic=shape in BASIC)


@TYPES
@pytest.mark.parametrize("updates", [False, True])
@pytest.mark.parametrize(("shape", "basic"), [((35, 90), False), ((32, 128), True)], ids=str)
def test_flash_v2_with_packed_statistics(shape, basic, updates, types):
    check_flash(Case(shape, types, packed=True), updates, basic, least=True)


@TYPES
@pytest.mark.parametrize("chip", [A2, V310, V950])
def test_flash_v2_row_by_row_and_on_other_chips(chip, types):
    check_flash(Case((3, 100), types), True, chip=chip, least=True)


def call_for(case, t):
    return Call(tiling.SoftmaxTiling(), Shape(*case.src.shape, *case.shape), Room(t.tmp.ref, t.tmp.get_length()))


@TYPES
def test_the_first_flash_also_divides(types):
    case = Case((5, 90), types)

    def body(t):
        update = flash.Update(t.factors.ref, t.sum.ref, t.max.ref)
        flash.flash(here(), t.dst.ref, t.sum.ref, t.max.ref, t.src.ref, update, call_for(case, t))

    left = case.run(body, 0, sum=case.spread(3), max=case.spread(7), factors=case.spread(0, case.dtype))
    powers, sums, maxima = case.moments(7)
    kept = 3 * np.exp(7 - maxima)
    assert_close(left.dst, powers / (sums + kept))
    assert_close(left.factors, kept / (sums + kept))


@pytest.mark.parametrize("chip", [A2, V950])
def test_flash_v3_gives_the_softmax_of_the_scores_before_their_shift(chip):
    """Each of the eight parts of a row has lost half of its mean."""
    case, alpha, scores = Case((3, 512), "f2 f4"), 0.5, normal(2, 3, 8, 64) + normal(2, 3, 8, 1, seed=1)
    first, second = (scores - alpha * scores.mean(3, keepdims=True)).reshape(2, 3, 512).astype("f2")

    def body(t):
        running = flash_v3.Running(t.mean.ref, t.sum.ref, t.max.ref)
        for count, (dst, src) in enumerate([(t.dst, t.src), (t.second, t.second)], 1):
            how, old = flash_v3.Shifting(count, 8, alpha), running if count > 1 else None
            flash_v3.flash_v3(here(), dst.ref, running, src.ref, t.factors.ref, old, how, call_for(case, t))

    left = case.run(body, 16384, chip, src=first, second=second, mean=case.spread(), factors=case.spread(0, "f2"))
    found = np.hstack([left.dst * left.factors[:, :1].astype("f8"), left.second]) / left.sum[:, :1]
    powers = np.exp(np.hstack(scores.reshape(2, 3, 512)))
    np.testing.assert_allclose(found, powers / powers.sum(1, keepdims=True), 1e-2)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize("front", [False, True])
@pytest.mark.parametrize(
    ("shape", "chip"), [((11, 40), A2), ((8, 128), A2), ((3, 200), A2), ((11, 200), V950)], ids=str
)
def test_grad(shape, chip, front, dtype):
    case, grad = Case(shape, f"{dtype} {dtype}"), normal(*shape, dtype=dtype, seed=1)
    options = {"is_front": front, "basic_block": shape == (8, 128), "shape": shape}

    def body(t):
        adv.softmax_grad(t.sum if front else t.dst, t.grad, t.src, None, t.tmp, **options)

    left = case.run(body, tiling.grad_scratch(case.problem, front, False)[0], chip, grad=padded(grad))
    sums = (case.wide * grad).sum(1, keepdims=True)
    assert_close(*(left.sum, sums) if front else (left.dst, case.wide * (grad - sums)))


@pytest.mark.parametrize("is_nz", [False, True])
def test_rows_with_a_given_maximum_are_adjusted(is_nz):
    maxima, found = np.float32([1, 2, 1, 3]).repeat(8), []

    def body(t):
        for bits in (0x3F800000, 0):
            found.append(plain.adjust(here(), t.y.ref, t.max.ref, bits, -5, Shape(4, 32, 4, 32), is_nz, False))

    y = compute(body, y=np.zeros((4, 32), "f4"), max=maxima).y
    rows = y.reshape(2, 4, 16).swapaxes(0, 1).reshape(4, 32) if is_nz else y
    assert (found, rows.tolist()) == ([True, False], [[-5] * 32, [0] * 32] * 2)


@pytest.mark.parametrize(
    ("code", "words", "dtype", "scratch", "options"),
    [
        ("out-of-bounds", "holds none", "f4", 64, {"shape": (4, 64)}),
        ("field-range", "needs a shape", "f4", 4096, {}),
        ("field-range", "whole repeats", "f4", 4096, {"shape": (4, 32), "basic_block": True}),
        ("unsupported", "not int32", "i4", 4096, {"shape": (4, 64)}),
    ],
)
def test_a_call_that_cannot_work_is_named(code, words, dtype, scratch, options):
    left = launch(
        lambda t: adv.softmax(t.x, t.s, t.s, t.x, None, t.tmp, **options), scratch, x=np.ones(256, dtype), s=normal(32)
    )
    assert_only(left, code, "SoftMax", words)


def test_the_hosts_figures_on_paper():
    problem = tiling.Problem(40, 128, 4, 4)
    assert tiling.flash_scratch(problem, False, False) == (40 * 200 * 4, 200 * 4)
    assert tiling.host_tiling(problem, 20 * 200, 200)[6:14] == (8, 128, 1024, 8, 8, 64, 5, 0)  # 16 would leave a tail
    assert tiling.host_tiling(problem._replace(pitch=120), 20 * 192, 192)[6:14] == (16, 120, 1920, 16, 8, 128, 2, 8)
