"""Block loads, fills, Mmad's modes, int4 and sparse matrices, each seen through a product that NumPy also computes."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.base.dtypes import int4
from ascsim.lang import cube, cube_registers
from ascsim.lang import cube_params as cp
from ascsim.program.instruction import Pipe
from tests.isa.cube_bench import from_l1, integers, later_cube_calls, load_whole, local, multiply_out, nz
from tests.support import P
from tests.support.benches import A2, V950, assert_among, assert_clean, assert_only, drain, filled, fractals

Block = cp.LoadData2DParamsV2
TYPES = [("i1", "i4"), ("f2", "f4"), ("f4", "f4")]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(("dtype", "sums"), TYPES)
def test_a_block_is_cut_out_of_a_larger_matrix(dtype, sums, transposed):
    whole, width = integers((128, 128), dtype), 32 // np.dtype(dtype).itemsize
    a, b = (whole[32:96, 32:64].T, whole[:64, 64:].T) if transposed else (whole[32:64, 32:96], whole[:64, 64:])

    def body(out, staged):
        left, right = local(staged.dtype, P.A2), local(staged.dtype, P.B2)
        down, across = (4, 32 // width) if transposed else (2, 64 // width)
        asc.load_data(left, staged, Block(2, 32 // width, down, across, 8, 2, transposed))
        asc.load_data(right, staged, Block(0, 64 // width, 4, 64 // width, 8, 4, transposed))
        multiply_out(out, left, right, 32, 64, 64)

    assert_clean(from_l1(body, c := filled((32, 64), 0, sums), nz(whole), chip=V950))
    np.testing.assert_array_equal(c, a.astype(sums) @ b.astype(sums).T)


def test_a_block_comes_from_gm():
    whole, c = integers((48, 48), "f2"), filled((32, 32))

    def kernel(source, out):
        staged = local(asc.half, P.A1, 1024)
        asc.load_data(staged, asc.GlobalTensor(source), Block(1, 1, 2, 2, 3, 2))
        drain()
        multiply_out(asc.GlobalTensor(out), load_whole(P.A2, staged), load_whole(P.B2, staged), 32, 32, 32)

    assert_clean(ascsim.launch(kernel, nz(whole), c, chip=V950))
    np.testing.assert_array_equal(c, whole[16:, 16:] @ whole[16:, 16:].T)


@pytest.mark.parametrize(
    ("chip", "dtype", "params", "code", "words"),
    [
        (A2, asc.half, Block(0, 0, 1, 1, 1, 1), "unsupported", "for the 950"),
        (V950, asc.int8, Block(0, 0, 1, 2, 1, 1, True), "field-range", "m_step is 1"),
        (V950, asc.float32, Block(0, 0, 2, 1, 1, 1, True), "field-range", "k_step is 1"),
        (V950, asc.half, Block(0, 0, 2, 2, 2, 1), "race", "more than once"),
    ],
)
def test_a_block_that_cannot_be_loaded(chip, dtype, params, code, words):
    result = ascsim.launch(lambda: asc.load_data(local(dtype, P.A2), local(dtype, P.A1), params), chip=chip)
    assert_among(result, code, words)


@pytest.mark.parametrize(("dtype", "sums"), TYPES)
def test_squares_whose_fractals_lie_apart(dtype, sums):
    a, b = integers((32, 32), dtype, 1), integers((32, 32), dtype, 2)
    # (first source fractal, first target fractal, repeats, src_stride, dst_gap, dst_frac_gap, src_frac_gap)
    calls = {
        "i1": [(0, 0, 1, 0, 0, 0, 0)],
        "f2": [(0, 0, 2, 2, 0, 0, 0), (1, 2, 2, 2, 0, 0, 0)],
        "f4": [(0, 0, 2, 4, 0, 1, 1), (1, 4, 2, 4, 0, 1, 1)],
    }[dtype]

    def body(out, left, staged):
        right = local(staged.dtype, P.B2)
        for first, place, *rest in calls:
            asc.load_data_with_transpose(
                right[place * 512 // a.itemsize], staged, cp.LoadData2dTransposeParamsV2(first, *rest)
            )
        multiply_out(out, load_whole(P.A2, left), right, 32, 32, 32)

    assert_clean(from_l1(body, c := filled((32, 32), 0, sums), nz(a), nz(b), chip=V950))
    np.testing.assert_array_equal(c, a.astype(sums) @ b.astype(sums))


@pytest.mark.parametrize(("chip", "transposed", "fractal"), [(A2, False, 1), (V950, False, 2), (V950, True, 0)])
def test_where_the_older_record_starts(chip, transposed, fractal):
    stack = integers((3, 16, 16), "f2")

    def body(out, identity, staged):
        right = local(asc.half, P.B2)
        asc.load_data(right, staged, asc.LoadData2DParams(1, 1, 2, if_transpose=transposed))
        multiply_out(out, load_whole(P.A2, identity), right, 16, 16, 16)

    from_l1(body, c := filled((16, 16)), np.eye(16, dtype="f2"), stack, chip=chip)
    np.testing.assert_array_equal(c, stack[fractal] if transposed else stack[fractal].T)


def test_disable_gemv_reads_one_row_of_fractals():
    a, b = integers((16, 32), "f2", 1), integers((16, 32), "f2", 2)

    def body(out, left, right):
        multiply_out(out, load_whole(P.A2, left), load_whole(P.B2, right), 1, 16, 32, disable_gemv=True)

    assert_clean(from_l1(body, c := filled(16), nz(a), nz(b), chip=V950))
    np.testing.assert_array_equal(c, b @ a[0])
    assert_only(from_l1(body, c, nz(a), nz(b), chip=A2), "unsupported", "disable_gemv")


@pytest.mark.parametrize(
    ("fields", "times", "biased"),
    [
        ({"is_bias": True}, 2, False),
        ({"cmatrix_source": True, "cmatrix_init_val": False}, 1, True),
        ({"cmatrix_source": True}, 1, False),
    ],
)
def test_what_the_sums_start_from(fields, times, biased):
    a, bias = integers((16, 16), "f2"), np.arange(16, dtype="f4")

    def body(out, staged, row):
        left, right = load_whole(P.A2, staged), load_whole(P.B2, staged)
        asc.data_copy(local(asc.float32, P.C2, 16), row, 16)
        drain()
        asc.mmad(local(asc.float32, P.CO1), left, right, asc.MmadParams(16, 16, 16))
        multiply_out(out, left, right, 16, 16, 16, **fields)

    assert_clean(from_l1(body, c := filled((16, 16)), a, bias))
    np.testing.assert_array_equal(c, times * a @ a.T + biased * bias)


@pytest.mark.parametrize(("chip", "bits"), [(A2, 11), (V950, 10)])
@pytest.mark.parametrize(("to_zero", "expected"), [(False, [0, 0, 1, 2, 2]), (True, [0, 0, 1, 1, 2])])
def test_hf32_rounds_the_operands(chip, bits, to_zero, expected):
    a = filled((16, 8))
    a[0, :5] = 1 + np.array([0.25, 0.5, 0.75, 1.5, 2]) / 2**bits

    def body(out, left, right):
        cube_registers.set_hf32_mode(cp.HF32Mode.ENABLE)
        cube_registers.set_hf32_trans_mode(cp.HF32TransMode(not to_zero))
        multiply_out(out, load_whole(P.A2, left), load_whole(P.B2, right), 16, 16, 8)

    assert_clean(from_l1(body, c := filled((16, 16)), a, np.eye(16, 8, dtype="f4"), chip=chip))
    assert list((c[0, :5] - 1) * 2**bits) == expected


@pytest.mark.parametrize(
    ("chip", "dtype", "hf32", "k_per_cycle"),
    [
        (A2, asc.float32, False, 4),
        (A2, asc.float32, True, 8),
        (V950, asc.float32, True, 8),
        (A2, asc.half, True, 16),
        (A2, int4, False, 64),
    ],
)
def test_the_published_rates(chip, dtype, hf32, k_per_cycle):
    def kernel(k):
        cube_registers.set_hf32_mode(hf32)
        sums = local(asc.float32 if dtype.is_float else asc.int32, P.CO1)
        asc.mmad(sums, local(dtype, P.A2), local(dtype, P.B2), asc.MmadParams(16, 16, k))

    short, long = (ascsim.launch(kernel, k, chip=chip, checks="cheap").cycles for k in (128, 256))
    assert long - short == 128 / k_per_cycle


def nibbles(values):
    flat = values.astype("u1").ravel() & 15
    return flat[0::2] | flat[1::2] << 4


def test_int4_is_loaded_transposed_and_multiplied():
    a, b = np.random.default_rng(0).integers(-8, 8, (2, 64, 64))

    def body(out, *staged):
        left, right = (each.reinterpret_cast(int4) for each in staged)
        tile = local(int4, P.B2)
        asc.load_data_with_transpose(tile, right, asc.LoadData2dTransposeParams())
        multiply_out(out, load_whole(P.A2, left), tile, 64, 64, 64)

    assert_clean(from_l1(body, c := filled((64, 64), 0, "i4"), nibbles(a), nibbles(b)))
    np.testing.assert_array_equal(c, a @ b)
    assert_among(from_l1(body, c, nibbles(a), nibbles(b), chip=V950), "unsupported", "no mmad on int4")


def test_a_sparse_product():
    random, a = np.random.default_rng(0), integers((32, 128), "i1")
    places = np.sort(random.random((32, 32, 4)).argsort()[..., :2])
    kept, b = integers((32, 32, 2), "i1", 1), filled((32, 32, 4), 0, "i4")
    np.put_along_axis(b, places, kept, axis=2)
    indices = ((places - [0, 1]).reshape(32, 16, 4) @ [1, 4, 16, 64]).astype("u1")

    def body(out, left, right, which):
        tile, sums, left = local(asc.int8, P.B2), local(asc.int32, P.CO1), load_whole(P.A2, left)
        cube.load_data_with_sparse(tile, right, which, asc.LoadData2DParams(0, 4))
        drain()
        cube.mmad_with_sparse(sums, left, tile, asc.MmadParams(32, 32, 128, 3))
        asc.fixpipe(out, sums, asc.FixpipeParamsV220(32, 32, 32, 32, unit_flag=3))

    arrays = fractals(a, False), nz(kept.reshape(32, 64)), nz(indices, 8)
    assert_clean(from_l1(body, c := filled((32, 32), 0, "i4"), *arrays))
    np.testing.assert_array_equal(c, a @ b.reshape(32, 128).T)
    assert_among(from_l1(body, c, *arrays, chip=V950), "unsupported", "no mmad_with_sparse")


def test_fills_leave_their_gaps_and_take_the_pipe_that_loads_their_memory():
    a = integers((16, 16), "f2")

    def body(out, staged):
        cube.fill(staged, cp.InitConstValueParams(2, 3, 5, 0.5))
        cube.fill(right := local(asc.half, P.B2), cp.InitConstValueParams(1, 1, 0, -2))
        drain()
        multiply_out(out, load_whole(P.A2, staged), right, 16, 16, 16)

    assert_clean(result := from_l1(body, c := filled((16, 16)), a.copy()))
    a[0:3] = a[8:11] = 0.5
    np.testing.assert_array_equal(c, a @ filled((16, 16), -2))
    assert [i.pipe for i in result.plan.program.instructions if i.op.name == "fill"] == [Pipe.MTE2, Pipe.MTE1]
    assert_only(from_l1(body, c, a, chip=V950), "unsupported", "cannot fill L0B")


@pytest.mark.parametrize("chip", [A2, V950])
def test_the_later_instructions_survive_a_save(chip):
    result = ascsim.launch(later_cube_calls, chip=chip)
    result.save("r.ascsim")
    saved, opened = (
        [(i.op, i.params, [o[1:] for o, _ in i.accesses]) for i in each.plan.program.instructions]
        for each in (result, ascsim.Result.load("r.ascsim"))
    )
    assert saved == opened


@pytest.mark.parametrize("chip", [A2, V950])
def test_the_engines_agree_on_the_later_instructions(chip):
    first, second = (ascsim.launch(later_cube_calls, chip=chip, engine=name) for name in ("simpy", "compiled"))
    np.testing.assert_array_equal(first.timeline.cores[0].end, second.timeline.cores[0].end)
