"""The Matmul object on a cube core, against NumPy in FP64, and against counts worked out on paper."""

import ml_dtypes
import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from ascsim.library.matmul.config import MatmulPolicy
from tests.library.matmul_bench import (
    A2,
    A5,
    CUBE,
    GM,
    MDL,
    MIXED,
    ND,
    NORM,
    NZ,
    as_nz,
    counts,
    in_gm,
    launch,
    numbers,
    tiling_for,
    whole_product,
)
from tests.support.cpp import assert_same_program


@st.composite
def products(draw):
    dtype = draw(st.sampled_from([np.float16, ml_dtypes.bfloat16, np.float32, np.int8]))
    width, small, pick = 32 // np.dtype(dtype).itemsize, st.integers(1, 3), lambda *each: draw(st.sampled_from(each))
    formats = pick(ND, NZ), pick(ND, NZ), ND
    unit = max(16, width) if NZ in formats else 16
    base = unit * draw(small), unit * draw(small), max(16, width) * draw(st.integers(1, 2))
    steps = dict(zip(["step_m", "step_n", "step_k_a", "step_k_b"], (draw(small) for _ in range(4)), strict=True))
    config = evolve(pick(NORM, MDL), en_unit_flag=draw(st.booleans()), enable_kdim_reorder_load=draw(st.booleans()))
    m, n, k = (draw(st.integers(1, 100)) for _ in "mnk")
    if config.loads_several:
        steps |= {f"step_k_{side}": 2 ** (steps[f"step_k_{side}"] - 1) for side in "ab"}
        steps |= {span: 1 for span, side in (("step_m", "a"), ("step_n", "b")) if steps[f"step_k_{side}"] * base[2] < k}
    depths = {"depth_a1": draw(st.integers(1, 9)), "depth_b1": draw(st.integers(1, 9))}
    switches = {"is_bias": pick(0, 1), "iterate_order": pick(0, 1), "db_l0a": pick(1, 2), "db_l0c": pick(1, 2)}
    tiling = tiling_for(m, n, k, base, **steps, **depths, **switches)
    return dtype, tiling, config, formats, (draw(st.booleans()), draw(st.booleans())), pick(A2, A5), pick(CUBE, MIXED)


@settings(max_examples=40)
@given(products())
def test_any_tiling_gives_the_product_with_no_finding(case):
    dtype, tiling, config, formats, flips, chip, kernel_type = case
    a, b = numbers((tiling.m, tiling.k_a), dtype, 1), numbers((tiling.k_a, tiling.n), dtype, 2)
    sums = np.int32 if dtype is np.int8 else np.float32
    bias, c = numbers(tiling.n, sums, 3), np.zeros((tiling.m, tiling.n), sums)
    stored = [np.ascontiguousarray(each.T if flip else each) for each, flip in zip((a, b), flips, strict=True)]
    stored = [as_nz(x, 32 // x.itemsize) if form == NZ else x for x, form in zip(stored, formats, strict=False)]
    kernel, options = whole_product(tiling, config, formats, flips), {"chip": chip, "kernel_type": kernel_type}
    with_values = launch(kernel, *stored, c, bias, **options)
    assert (c == a.astype(np.float64) @ b.astype(np.float64) + bias * tiling.is_bias).all()
    shapes = [ascsim.Placeholder(each.shape, each.dtype) for each in (*stored, c, bias)]
    assert_same_program(launch(kernel, *shapes, checks="cheap", **options), with_values)


def operands(m, n, k, dtype=np.float16, result=np.float32):
    a, b = numbers((m, k), dtype, 1), numbers((k, n), dtype, 2)
    return a, b, np.zeros((m, n), result), a.astype(np.float64) @ b.astype(np.float64)


def started(a, b, c, tiling, types=None, **options):
    asc.TPipe()
    matmul = adv.Matmul(*types or in_gm(a, b, c), **options)
    matmul.init(tiling)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    return matmul


@pytest.mark.parametrize(
    ("config", "fields", "copies"),
    [
        (NORM, {}, 24 + 24),  # nothing stays
        (NORM, {"depth_b1": 4}, 24 + 3 * 4),  # each column of B stays while the tiles go down
        (NORM, {"depth_b1": 3}, 24 + 3 * (4 + 3)),  # only its first block does
        (NORM, {"depth_a1": 4, "depth_b1": 12, "step_n": 3}, 2 * 4 + 3 * 4),  # each block is read once
        (NORM, {"depth_a1": 4, "iterate_order": 1}, 2 * 4 + 24),
        (MDL, {"step_k_a": 2, "depth_a1": 4}, 6 * 2 + 24),
        (MDL, {"step_k_b": 4, "depth_b1": 4}, 24 + 3),
        (MDL, {"step_k_a": 4, "step_m": 2, "depth_a1": 8, "step_k_b": 4, "step_n": 3, "depth_b1": 12}, 1 + 1),
    ],
)
def test_what_stays_in_l1_is_not_read_again(config, fields, copies):
    """2 x 3 tiles, of 4 steps each."""
    a, b, c, wanted = operands(64, 96, 128)
    issued = counts(launch(whole_product(tiling_for(64, 96, 128, **fields), config), a, b, c))
    assert (issued["nd2nz"], issued["mmad"], issued["fixpipe"]) == (copies, 24, 6)
    assert (c == wanted).all()


@pytest.mark.parametrize(
    ("fields", "order"),
    [({}, [0, 3, 1, 4, 2, 5]), ({"step_n": 2}, [0, 1, 3, 4, 2, 5]), ({"iterate_order": 1}, [0, 1, 2, 3, 4, 5])],
)
def test_the_order_of_tiles(fields, order):
    def kernel(a, b, c):
        matmul = started(a, b, c, tiling_for(64, 96, 32, **fields))
        for count in matmul.iterate():
            matmul.get_tensor_c(c + count * 1024, en_sequential_write=True)

    a, b, c, wanted = operands(64, 96, 32)
    launch(kernel, a, b, c)
    assert (c.reshape(6, 32, 32) == wanted.reshape(2, 32, 3, 32).transpose(0, 2, 1, 3).reshape(6, 32, 32)[order]).all()


@pytest.mark.parametrize(("unit_flag", "findings"), [(False, []), (True, ["race", "deadlock"])])
def test_sums_stay_in_l0c_unless_the_unit_flag_hands_them_over(unit_flag, findings):
    def kernel(a, b, c):
        matmul = started(a, b, c, tiling_for(32, 32, 64), matmul_config=adv.MatmulConfig(en_unit_flag=unit_flag))
        next(matmul.iterate())
        matmul.set_tensor_a(a)
        next(matmul.iterate(en_partial_sum=True))
        matmul.get_tensor_c(c)
        matmul.end()

    a, b, c, wanted = operands(32, 32, 64)
    result = ascsim.launch(kernel, a, b, c, chip=A2, kernel_type=CUBE, engine="simpy")
    assert {each.code for each in result.errors} <= set(findings)
    assert bool(result.errors) == unit_flag
    assert unit_flag or (c == 2 * wanted).all()


@pytest.mark.parametrize("chip", [A2, A5])
def test_a_part_of_larger_matrices_into_nz(chip):
    def kernel(a, b, c):
        types = *in_gm(a, b), adv.MatmulType(GM, NZ, c.dtype)
        matmul = started(a, b, c, tiling_for(16, 16, 16), types)
        matmul.set_org_shape(48, 80, 50)
        matmul.set_single_shape(48, 64, 40)
        matmul.iterate_all(c)

    a, b, _, _ = operands(48, 80, 50)
    c = np.zeros((4, 48, 16), np.float16)
    launch(kernel, a, b, c, chip=chip)
    assert (c == as_nz(a[:, :40].astype(np.float64) @ b[:40, :64], 16)).all()


@pytest.mark.parametrize("chip", [A2, A5])
@pytest.mark.parametrize("config", [NORM, evolve(MDL, en_unit_flag=True)], ids=["norm", "mdl"])
def test_a_vector_by_a_matrix(chip, config):
    a, b, c, wanted = operands(1, 40, 150)
    tiling = tiling_for(1, 40, 150, (16, 32, 64), step_k_a=2, depth_a1=4)
    launch(whole_product(tiling, config, (asc.CubeFormat.VECTOR, ND, ND)), a, b, c, chip=chip)
    assert (c == wanted).all()


@pytest.mark.parametrize("flips", [False, True])
def test_int4_with_a_bias(flips):
    a, b, c, wanted = operands(20, 128, 200, ml_dtypes.int4, np.int32)
    bias, tiling = numbers(128, np.int32), tiling_for(20, 128, 200, (16, 64, 64), is_bias=1)
    launch(whole_product(tiling, flips=(False, flips)), a, np.ascontiguousarray(b.T) if flips else b, c, bias)
    assert (c == wanted + bias).all()


def test_one_scale_for_all_columns():
    def kernel(a, b, c):
        matmul = started(a, b, c, tiling_for(20, 40, 64))
        matmul.set_quant_scalar(int(np.float32(0.25).view(np.uint32)))
        matmul.iterate_all(c)

    a, b, c, wanted = operands(20, 40, 64, np.int8, np.float16)
    launch(kernel, a, b, c)
    assert (c == wanted / 4).all()


def test_hf32_rounds_the_operands():
    def kernel(a, b, c):
        matmul = started(a, b, c, tiling_for(16, 16, 16))
        matmul.set_hf32(True)
        matmul.iterate_all(c)
        matmul.set_hf32(False)

    c = np.zeros((16, 16), np.float32)
    launch(kernel, np.full((16, 16), 1 + 2**-14, np.float32), np.eye(16, dtype=np.float32), c)
    assert (c == 1).all()


def test_an_operand_that_the_kernel_has_put_in_l1():
    def kernel(a, b, c):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.A1, 1)
        pipe.init_buffer(queue, 1, 48 * 80 * 2)
        matmul = adv.Matmul(adv.MatmulType(asc.TPosition.TSCM, NZ, a.dtype), *in_gm(b, c))
        matmul.init(tiling_for(48, 40, 80))
        held = queue.alloc_tensor(a.dtype)
        asc.data_copy(held, asc.GlobalTensor(a), 48 * 80)
        queue.enque(held)
        matmul.set_tensor_a(queue.deque(a.dtype))
        matmul.set_tensor_b(b)
        matmul.iterate_all(c)
        queue.free_tensor(held)

    a, b, c, wanted = operands(48, 40, 80)
    launch(kernel, as_nz(a, 16), b, c)
    assert (c == wanted).all()


@pytest.mark.parametrize("depth", [2, 9])
def test_a_triangular_policy_skips_whole_tiles(depth):
    def kernel(a, b, c):
        tiling = tiling_for(96, 96, 96, depth_a1=depth, depth_b1=depth, step_n=3)
        started(a, b, c, tiling, matmul_policy=MatmulPolicy.TrianUpperMatmulPolicy).iterate_all(c)

    a, b, c, wanted = operands(96, 96, 96)
    launch(kernel, a, b, c, findings=["unwritten-output"])
    assert (c == wanted * np.kron(np.triu(np.ones((3, 3))), np.ones((32, 32)))).all()


def test_a_batch_whose_heads_lie_between_its_rows():
    """A has two groups to each of B's three heads."""

    def kernel(a, b, c):
        types = [adv.MatmulType(GM, ND, each.dtype, each is b, asc.LayoutMode.BSNGD) for each in (a, b, c)]
        matmul = started(a, b, c, tiling_for(20, 24, 16)._replace(**dict(zip(names, sizes, strict=True))), types)
        matmul.set_tensor_b(b, True)
        matmul.iterate_batch(c, 6, 3)

    names = [name for name in adv.TCubeTiling._fields if "layout" in name]
    sizes = 1, 20, 3, 2, 16, 1, 24, 3, 1, 16, 1, 20, 3, 2, 24
    a, b = numbers((20, 3, 2, 16), np.float16, 1), numbers((24, 3, 16), np.float16, 2)
    c = np.zeros((20, 3, 2, 24), np.float32)
    launch(kernel, a, b, c)
    assert (c == np.einsum("sngd,tnd->sngt", a.astype(np.float64), b)).all()


@pytest.mark.parametrize(("ends", "is_racy"), [(True, False), (False, True)])
def test_objects_share_l1_and_so_one_must_end_before_the_next_starts(ends, is_racy):
    def kernel(a, b, c, d):
        first, second = started(a, b, c, tiling_for(32, 32, 64)), adv.Matmul(*in_gm(a, b, c))
        second.init(tiling_for(32, 32, 64))
        first.iterate_all(c)
        if ends:
            first.end()
        second.set_tensor_a(a)
        second.set_tensor_b(b)
        second.iterate_all(d)

    a, b, c, _ = operands(32, 32, 64)
    result = ascsim.launch(kernel, a, b, c, c.copy(), chip=A2, kernel_type=CUBE, engine="simpy")
    assert ("race" in {each.code for each in result.findings}) == is_racy


@pytest.mark.parametrize(
    ("fields", "code"),
    [({"depth_a1": 40, "step_m": 20}, "l1-overflow"), ({"base_n": 512}, "l0-overflow")],
)
def test_a_tiling_that_does_not_fit_is_found(fields, code):
    shapes = [ascsim.Placeholder((512, 512), dtype) for dtype in ("fp16", "fp16", "fp32")]
    kernel = whole_product(tiling_for(512, 512, 512, (128, 128, 64), **fields))
    result = ascsim.launch(kernel, *shapes, chip=A2, kernel_type=CUBE, engine="simpy", checks="cheap")
    assert code in {each.code for each in result.errors}


@pytest.mark.parametrize(("adds_bias", "findings"), [(False, set()), (True, {"l1-overflow"})])
def test_a_bias_takes_room_only_if_it_is_set(adds_bias, findings):
    def kernel(a, b, c):
        tiling = tiling_for(128, 128, 64, (128, 128, 64), step_k_a=8, step_k_b=8, depth_a1=16, depth_b1=16, is_bias=1)
        matmul = started(a, b, c, tiling, matmul_config=MDL)
        if adds_bias:
            matmul.set_bias(c)
        matmul.iterate_all(c)

    result = ascsim.launch(
        kernel, *operands(128, 128, 64)[:3], chip=A2, kernel_type=CUBE, checks="cheap", engine="simpy"
    )
    assert {each.code for each in result.errors} == findings


@pytest.mark.parametrize(
    ("fields", "words"), [({"step_m": 2}, "stepM is 2"), ({"step_k_a": 2, "step_k_b": 3}, "one must divide the other")]
)
def test_steps_that_the_chip_gets_wrong_are_found(fields, words):
    kernel = whole_product(tiling_for(64, 32, 128, **fields), MDL)
    assert words in launch(kernel, *operands(64, 32, 128)[:3], findings=["unsupported"]).errors[0].message


MISUSES = {
    "base_k = 0, which must be positive": lambda mm, c: mm.init(tiling_for(32, 32, 32, (32, 32, 0))),
    "is 0 x 32 x 32": lambda mm, c: (mm.set_tail(0), mm.iterate_all(c)),
    "no tile to take": lambda mm, c: mm.get_tensor_c(c),
    "has done all its tiles": lambda mm, c: (mm.iterate_all(c), mm.iterate_all(c)),
    "no room for one": lambda mm, c: (mm.set_bias(c), mm.iterate_all(c)),
    "there are none": lambda mm, c: next(mm.iterate(True)),
    "enAtomic is 4": lambda mm, c: mm.iterate_all(c, 4),
    "is called directly": lambda mm, c: mm.wait_iterate_all(),
    "needs a LayoutMode": lambda mm, c: mm.iterate_batch(c, 1, 1),
    "for count in": lambda mm, c: mm.iterate().__enter__(),
}


@pytest.mark.parametrize("words", MISUSES)
def test_a_misuse_is_named(words):
    with pytest.raises(ascsim.KernelError, match=words):
        launch(lambda a, b, c: MISUSES[words](started(a, b, c, tiling_for(32, 32, 32)), c), *operands(32, 32, 32)[:3])


def test_a_sum_may_be_added_to_the_last_with_no_barrier():
    """The two are in different halves of L0C, so no flag orders their stores."""

    def kernel(a, b, c):
        matmul = started(a, b, c, tiling_for(32, 32, 32, db_l0c=2))
        matmul.iterate_all(c)
        matmul.set_tensor_a(a)
        matmul.iterate_all(c, 1)
        matmul.end()

    a, b, c = operands(32, 32, 32)[:3]
    launch(kernel, a, b, c)
    assert (c == 2 * a @ b).all()


def test_an_8_bit_float_is_refused():
    a, b, c = (ascsim.Placeholder((32, 32), dtype) for dtype in ("mxfp8", "mxfp8", "fp32"))
    with pytest.raises(ascsim.KernelError, match="and not mxfp8"):
        launch(whole_product(tiling_for(32, 32, 32)), a, b, c, chip="950PR")


def test_a_batch_needs_both_of_its_counts():
    def kernel(c):
        adv.Matmul(*[adv.MatmulType(GM, ND, asc.half)] * 3).iterate_batch(c, batch_a=2)

    with pytest.raises(ascsim.KernelError, match="batch_a=2 but no batch_b"):
        launch(kernel, np.zeros(16, np.float16))
