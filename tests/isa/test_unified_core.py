"""The 310P's core, which has both the cube and the vector unit."""

import csv
from pathlib import Path

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import ROOT, E, P, assert_same_timeline, codes, matmul, message, sync, ub
from tests.support.cpp import KERNELS

CHIP, RNG = "310P3", np.random.default_rng(0)
MATRIX, VECTOR, DEQ = asc.BlockMode.BLOCK_MODE_MATRIX, asc.BlockMode.BLOCK_MODE_VECTOR, asc.DeqScale
SUMS = RNG.integers(-3000, 3000, (2, 16, 16), np.int32)
HALF, QUARTER = (int(np.float32(scale).view("u4")) for scale in (0.5, 0.25))


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def through_l0c(x, y, bursts, how, table=None):
    x, y = asc.GlobalTensor(x), asc.GlobalTensor(y)
    given, sums, result = ub(0, 512, x.dtype), asc.LocalTensor(x.dtype, P.CO1, 0, 512), ub(4096, 2048, y.dtype)
    asc.data_copy(given, x, 512)
    asc.duplicate(result.reinterpret_cast(asc.int16), 0, 1024)
    if table is not None:
        how.deq_tensor_addr = ub(2048, 32, table.dtype)
        asc.data_copy(how.deq_tensor_addr, asc.GlobalTensor(table), 32)
    drain()
    asc.data_copy(sums, given, asc.DataCopyParams(1, 2), asc.DataCopyEnhancedParams(MATRIX))
    drain()
    asc.data_copy(result, sums, asc.DataCopyParams(*bursts), enhanced_params=how)
    drain()
    asc.data_copy(y, result, 512)


def taken(dtype, *how, x=SUMS, bursts=(1, 2), table=None, **more):
    y = np.zeros(512, dtype)
    result = ascsim.launch(through_l0c, x, y, bursts, asc.DataCopyEnhancedParams(*how, **more), table, chip=CHIP)
    assert result.findings == ()
    return y.reshape(2, 16, 16)


def test_a_copy_from_l0c_converts_as_its_mode_says():
    same = np.testing.assert_array_equal
    same(taken("i4", MATRIX, is_relu=True), np.maximum(SUMS, 0))
    same(taken("f2", MATRIX, x=SUMS.astype("f4") / 7), (SUMS.astype("f4") / 7).astype("f2"))
    same(taken("f2", MATRIX, DEQ.DEQ, int(np.float16(0.5).view("u2"))), (SUMS / 2).astype("f2"))
    same(taken("f2", MATRIX, DEQ.DEQ16, QUARTER | 1 << 47), np.maximum(SUMS / 4, 0).astype("f2"))
    same(taken("i2", MATRIX, DEQ.DEQ16, 2 << 32), SUMS >> 3)
    small = SUMS // 16
    same(taken("i1", MATRIX, DEQ.DEQ8, HALF | 3 << 37, 2, x=small), (np.rint(small / 2) + 3).clip(-128, 127))


def test_each_burst_has_its_own_table_of_scales():
    scales = 2.0 ** -RNG.integers(1, 6, (2, 1, 16))
    words = scales.astype("f4").view("u4").astype("u8")
    np.testing.assert_array_equal(
        taken("f2", MATRIX, DEQ.VDEQ16, bursts=(2, 1), table=words), (SUMS * scales).astype("f2")
    )


def test_vector_mode_takes_top_rows_and_8_bit_results_can_fill_half_blocks():
    np.testing.assert_array_equal(taken("i4", VECTOR)[0, :2], SUMS[:, 0])
    halves = taken("i1", MATRIX, DEQ.DEQ8, HALF, 1, x=SUMS % 64 * 2, bursts=(1, 1)).reshape(16, 2, 16)
    np.testing.assert_array_equal(halves, np.stack([np.zeros((16, 16)), SUMS[0] % 64], axis=1))


def product(a, b, c, waits=True):
    """16 x 16 x 16, with A brought to L1 by way of UB."""
    a, b, c = map(asc.GlobalTensor, (a, b, c))
    staged, a1, b1 = (
        ub(0, 256, a.dtype),
        asc.LocalTensor(a.dtype, P.A1, 0, 256),
        asc.LocalTensor(b.dtype, P.B1, 512, 256),
    )
    left, right = asc.LocalTensor(a.dtype, P.A2, 0, 256), asc.LocalTensor(b.dtype, P.B2, 0, 256)
    sums, result = asc.LocalTensor(c.dtype, P.CO1, 0, 256, name="sums"), asc.LocalTensor(c.dtype, P.CO2, 1024, 256)
    asc.data_copy(staged, a, 256)
    asc.data_copy(b1, b, 256)
    sync(E.MTE2_MTE3)
    asc.data_copy(a1, staged, 256)
    sync(E.MTE3_MTE1)
    asc.load_data(left, a1, asc.LoadData2DParams(0, 1))
    asc.load_data(right, b1, asc.LoadData2DParams(0, 1, if_transpose=True))
    sync(E.MTE1_M)
    asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16, unit_flag=3))  # which the chip does not have
    if waits:
        sync(E.M_V)
    asc.data_copy(result, sums, asc.DataCopyParams(1, 1), asc.DataCopyEnhancedParams(MATRIX))
    sync(E.V_MTE3)
    asc.data_copy(c, result, 256)


def operands(dtype="f4"):
    return *RNG.integers(-4, 4, (2, 16, 16)).astype("f2"), np.zeros((16, 16), dtype)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize("kernel_type", [None, asc.KernelType.AIV_ONLY, asc.KernelType.MIX_AIC_1_2])
def test_one_core_does_it_all_whatever_the_kernel_declares(dtype, kernel_type):
    a, b, c = operands(dtype)
    result = ascsim.launch(product, a, b, c, chip=CHIP, kernel_type=kernel_type)
    np.testing.assert_array_equal(c, a @ b)
    (core,) = result.to_dict()["cores"]
    assert (core["name"], list(core["pipes"]), result.findings) == (
        "AICORE0",
        ["S", "MTE2", "MTE1", "M", "V", "MTE3"],
        (),
    )


def test_the_vector_unit_races_with_the_cube_unless_it_waits():
    result = ascsim.launch(product, *operands(), False, chip=CHIP)
    assert codes(result) == ["race"]
    assert "'sums'" in message(result, "race")
    assert "M_V" in message(result, "race")


def test_its_moves_take_the_specified_rates():
    def busy(move):
        result = ascsim.launch(move, chip=CHIP, hardware={"clock_mhz": 1000}, checks="cheap")
        return {key: round(1000 * us) for key, us in result.to_dict()["pipes"].items()}

    def tensors():
        return ub(0, 8192), asc.LocalTensor(asc.float32, P.A1, 0, 8192), asc.LocalTensor(asc.float32, P.CO1, 0, 8192)

    chip = ascsim.load_chip(CHIP)
    start, whole = (
        round(chip.mte1_cycles + chip.mte1_latency_cycles),
        (asc.DataCopyParams(1, 32), asc.DataCopyEnhancedParams(MATRIX)),
    )
    assert busy(lambda: asc.data_copy(*tensors()[:2], 8192))["mte1_us"] == start + 32768 // 128
    assert busy(lambda: asc.data_copy(*tensors()[1::-1], 8192))["mte3_us"] == start + 32768 // 256
    assert busy(lambda: asc.data_copy(*tensors()[::2], *whole))["vec_us"] == chip.vector_latency_cycles + 32768 // 512


def nd_to_nz(x, y, rows, columns, pitch, top=0):
    l1, back = asc.LocalTensor(x.dtype, P.A1, 0, 48 * 48), ub(top, 48 * 48, x.dtype, "back")
    asc.duplicate(back, 0, 48 * 48)
    drain()
    asc.data_copy(l1, back, 48 * 48)
    drain()
    asc.data_copy(l1, asc.GlobalTensor(x), asc.Nd2NzParams(1, rows, columns, 0, pitch, 48, 1, 0))
    sync(E.MTE2_MTE1)
    asc.data_copy(back, l1, 48 * 48)
    drain()
    asc.data_copy(asc.GlobalTensor(y), back, 48 * 48)


@pytest.mark.parametrize(
    ("dtype", "rows", "columns", "pitch"), [("f2", 48, 48, 64), ("f2", 33, 37, 41), ("f4", 17, 3, 8)]
)
def test_rows_become_fractals_by_way_of_the_top_of_ub(dtype, rows, columns, pitch):
    x, block = RNG.normal(size=(49, pitch)).astype(dtype), 32 // np.dtype(dtype).itemsize
    y, wanted = np.zeros((48 // block, 48, block), dtype), np.zeros((48, 48), dtype)
    wanted[:rows, :columns] = x[:rows, :columns]
    result = ascsim.launch(nd_to_nz, x, y, rows, columns, pitch, chip=CHIP)
    np.testing.assert_array_equal(y.transpose(1, 0, 2).reshape(48, 48), wanted)
    assert result.findings == ()
    in_the_way = ascsim.launch(nd_to_nz, x, y, rows, columns, pitch, 246 << 10, chip=CHIP)
    assert "overwrites 'back'" in message(in_the_way, "ub-overflow")


def at(position, dtype=asc.half):
    return asc.LocalTensor(dtype, position, 0, 1024)


def multiply(dtype, **more):
    asc.mmad(at(P.CO1, asc.float32), at(P.A2, dtype), at(P.B2, dtype), asc.MmadParams(16, 16, 16, **more))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: asc.fixpipe(x, at(P.CO1, asc.float32), asc.FixpipeParamsV220(16, 16, 16, 16)), "has no Fixpipe"),
        (lambda x: sync(E.M_FIX), "use M_V and V_M"),
        (lambda x: multiply(asc.bfloat16), "no mmad on bf16"),
        (lambda x: multiply(asc.float32), "no mmad on fp32"),
        (lambda x: multiply(asc.half, cmatrix_source=True), "no bias table"),
        (lambda x: asc.load_tile(at(P.B2, asc.int8), at(P.B1, asc.int8), 16, 32, 32, True), "only 16-bit types"),
        (lambda x: asc.data_copy(at(P.CO2), at(P.CO1), 256), "counts in fractals"),
        (
            lambda x: asc.data_copy(
                at(P.CO2), at(P.CO1, asc.int32), asc.DataCopyParams(1, 1), asc.DataCopyEnhancedParams(MATRIX)
            ),
            "Set it to DEQ or DEQ16",
        ),
    ],
)
def test_what_it_lacks_is_named(call, words):
    result = ascsim.launch(lambda x: call(asc.GlobalTensor(x)), np.zeros(256, "f4"), chip=CHIP, checks="cheap")
    assert words in message(result, "unsupported")


def test_other_chips_have_no_way_from_ub_to_l0c():
    result = ascsim.launch(lambda: asc.broad_cast_vec_to_mm(at(P.CO1), at(P.VECIN), 1, 1, 0, 0), chip="910B1")
    assert "different cores" in message(result, "unsupported")


def test_the_engines_agree_and_every_reader_knows_the_core():
    plain, compiled = (ascsim.run(matmul(CHIP, bias=True), engine=engine) for engine in ("simpy", "compiled"))
    assert_same_timeline(plain, compiled)
    plain.save("r.ascsim")
    opened = ascsim.Result.load("r.ascsim")
    assert opened.to_dict() == plain.to_dict()
    assert "AICORE0" in str(opened)
    opened.write_pipe_csv("pipes.csv")
    row = next(csv.DictReader(Path("pipes.csv").read_text().splitlines()))
    assert min(float(row["aic_cube_time(us)"]), float(row["aiv_vec_time(us)"])) > 0


def test_a_model_that_is_older_than_these_rates_still_loads():
    later = "l0c_ub_bytes", "l1_ub_bytes", "ub_l1_bytes", "peer_bytes"
    lines = [line for line in (ROOT / "models/arch/a2.toml").read_text().splitlines() if not line.startswith(later)]
    own = (ROOT / "models/chips/Ascend910B1.toml").read_text().partition("[figures]")[2]
    text = "\n".join(
        line for line in lines if line.partition(" =")[0] not in own.split() or not line.partition(" =")[0]
    )
    Path("old.toml").write_text(text.replace("[figures]", f"[figures]{own}", 1))
    figure = ascsim.load_chip("old.toml").figures["l0c_ub_bytes_per_cycle"]
    assert (figure.value, figure.kind) == (512, "guessed")


def test_it_works_from_cpp():
    biased, scaled = (ascsim.load_kernel(KERNELS / "unified.cpp", entry=name) for name in ("biased", "scaled"))
    a, b = (RNG.integers(-3, 4, (rows, 64)).astype("f2") for rows in (32, 48))
    bias, c = RNG.integers(-9, 9, 48).astype("f4"), np.zeros((32, 48), "f2")
    result = ascsim.launch(biased, a, b, bias, c, chip=CHIP)
    np.testing.assert_array_equal(c, a @ b.T + bias)
    assert result.findings == ()
    timed = ascsim.launch(biased, *(ascsim.Placeholder(x.shape, x.dtype) for x in (a, b, bias, c)), chip=CHIP)
    assert_same_timeline(result, timed)

    words, y = np.repeat([HALF, QUARTER], 16).astype("u8"), np.zeros((2, 16, 16), "f2")
    assert ascsim.launch(scaled, SUMS, words, y, chip=CHIP).findings == ()
    np.testing.assert_array_equal(y, (SUMS / [[[2]], [[4]]]).astype("f2"))
