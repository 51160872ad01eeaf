"""Each vector call against NumPy, or against values worked out by hand."""

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, sync, ub

X, Y, D = np.random.default_rng(0).uniform(0.5, 2, (3, 256)).astype(np.float32)


def compute(body, *inputs, out=D, chip="910B1"):
    """`body` gets a tensor that starts as `out`, then one for each input. Returns what it leaves in the first."""
    arrays = [out.copy(), *inputs]

    def kernel(*addresses):
        tiles = [
            ub(4096 * i, a.size, address.dtype) for i, (a, address) in enumerate(zip(arrays, addresses, strict=True))
        ]
        for tile, address in zip(tiles, addresses, strict=True):
            asc.data_copy(tile, asc.GlobalTensor(address), tile.get_size())
        sync(E.MTE2_V)
        body(*tiles)
        sync(E.V_MTE3)
        asc.data_copy(asc.GlobalTensor(addresses[0]), tiles[0], out.size)

    ascsim.launch(kernel, *arrays, chip=chip).raise_for_errors()
    return arrays[0]


LANEWISE = {
    "add": (2, X + Y), "sub": (2, X - Y), "mul": (2, X * Y), "div": (2, X / Y), "max": (2, np.maximum(X, Y)),
    "min": (2, np.minimum(X, Y)), "mul_add_dst": (2, X * Y + D), "fused_mul_add": (2, X * D + Y),
    "adds": (1.25, X + 1.25), "muls": (1.25, X * 1.25), "maxs": (1.25, X.clip(1.25)), "mins": (1.25, X.clip(0, 1.25)),
    "axpy": (1.25, X * 1.25 + D), "leaky_relu": (1.25, X), "exp": (1, np.exp(X)), "ln": (1, np.log(X)), "abs": (1, X),
    "sqrt": (1, np.sqrt(X)), "rsqrt": (1, X**-0.5), "reciprocal": (1, 1 / X), "relu": (1, X),
}  # fmt: skip


@pytest.mark.parametrize("name", LANEWISE)
def test_count_and_repeat_forms(name):
    call, (kind, expected) = getattr(asc, name), LANEWISE[name]
    params = asc.BinaryRepeatParams() if kind == 2 else asc.UnaryRepeatParams()

    def result(*extent):
        return compute(lambda d, x, y: call(d, x, *{1: [], 2: [y]}.get(kind, [kind]), *extent), X, Y)

    lanes = np.arange(256)
    for extent, on in (
        ((100,), lanes < 100),
        ((10, 3, params), (lanes % 64 < 10) & (lanes < 192)),
        (([0b101, 0], 4, params), np.isin(lanes % 64, [0, 2])),
    ):
        np.testing.assert_allclose(result(*extent), np.where(on, expected, D), rtol=1e-6, atol=1e-7)


def test_negative_inputs():
    np.testing.assert_array_equal(compute(lambda d, x: asc.leaky_relu(d, x, 0.5, 256), -X), -X / 2)
    np.testing.assert_array_equal(compute(lambda d, x: asc.abs(d, x, 256), -X), X)
    assert not compute(lambda d, x: asc.relu(d, x, 256), -X).any()


def test_strides_broadcast_a_block_and_a_row():
    got = compute(lambda d, x, y: asc.add(d, x, y, 64, 4, asc.BinaryRepeatParams(1, 0, 1, 8, 1, 0)), X, Y)
    np.testing.assert_array_equal(got.reshape(4, 8, 8), X[:32].reshape(4, 1, 8) + Y[:64].reshape(8, 8))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("CAST_RINT", [0, 2, 2, -2, -2, 1, -1, 3]),
        ("CAST_FLOOR", [0, 1, 2, -2, -3, 0, -1, 3]),
        ("CAST_CEIL", [1, 2, 3, -1, -2, 1, 0, 3]),
        ("CAST_ROUND", [1, 2, 3, -2, -3, 1, -1, 3]),
        ("CAST_TRUNC", [0, 1, 2, -1, -2, 0, 0, 3]),
    ],
)
def test_rounding_to_integers(mode, expected):
    x = np.array([0.5, 1.5, 2.5, -1.5, -2.5, 0.7, -0.7, 3], np.float32)
    assert (
        compute(lambda d, x: asc.cast(d, x, asc.RoundMode[mode], 8), x, out=np.zeros(8, np.int32)).tolist() == expected
    )


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("CAST_RINT", [2048, 2052]),
        ("CAST_FLOOR", [2048, 2050]),
        ("CAST_ROUND", [2050, 2052]),
        ("CAST_ODD", [2050, 2050]),
    ],
)
def test_rounding_to_fp16(mode, expected):
    x = np.array([2049, 2051] * 8, np.float32)
    assert (
        compute(lambda d, x: asc.cast(d, x, asc.RoundMode[mode], 16), x, out=np.zeros(16, np.float16))[:2].tolist()
        == expected
    )


def test_rounding_to_bf16():
    got = compute(lambda d, x: asc.cast(d, x, asc.RoundMode.CAST_RINT, 256), X, out=np.zeros(256, ml_dtypes.bfloat16))
    np.testing.assert_array_equal(got, X.astype(ml_dtypes.bfloat16))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda d, x: asc.whole_reduce_sum(d, x, 64, 4, 1, 1, 8), X.reshape(4, 64).sum(1)),
        (
            lambda d, x: asc.whole_reduce_max(d, x, 10, 4, 1, 1, 8, asc.ReduceOrder.ORDER_ONLY_VALUE),
            X.reshape(4, 64)[:, :10].max(1),
        ),
        (lambda d, x: asc.block_reduce_sum(d, x, 4, 64, 1, 1, 8), X.reshape(32, 8).sum(1)),
        (lambda d, x: asc.block_reduce_min(d, x, 4, 64, 1, 1, 8), X.reshape(32, 8).min(1)),
        (lambda d, x: asc.pair_reduce_sum(d, x, 4, 64, 1, 1, 8), X.reshape(128, 2).sum(1)),
        (lambda d, x: asc.reduce_sum(d, x, ub(65536, 64), 200), [X[:200].sum()]),
        (lambda d, x: asc.reduce_max(d, x, ub(65536, 64), count=200), [X[:200].max()]),
        (lambda d, x: asc.brcb(d, x, 2, asc.BrcbRepeatParams()), X[:16].repeat(8)),
        (lambda d, x: asc.copy(d, x, 64, 2, asc.CopyRepeatParams(1, 1, 8, 16)), np.r_[X[:64], X[128:192]]),
        (lambda d, x: asc.duplicate(d, 7, 5), [7] * 5),
    ],
)
def test_calls_that_move_data_between_lanes(body, expected):
    np.testing.assert_allclose(compute(body, X), np.r_[expected, D[len(expected) :]], rtol=1e-6)


@pytest.mark.parametrize(("call", "expected"), [(asc.reduce_min, 2**24), (asc.reduce_max, 2**24 + 1)])
def test_integer_reductions_are_exact(call, expected):
    x = np.array([2**24, 2**24 + 1] * 4, np.int32)
    assert compute(lambda d, x: call(d, x, d, 8), x, out=x * 0, chip="950PR")[0] == expected


def test_a_maximum_comes_with_its_index():
    got = compute(lambda d, x: asc.whole_reduce_max(d, x, 64, 1, 1, 1, 8), X)
    assert (got[0], got.view(np.uint32)[1]) == (X[:64].max(), X[:64].argmax())


def test_compare_then_select():
    def body(d, x, y):
        bits = ub(65536, 32, asc.uint8)
        asc.compare(bits, x, y, asc.CMPMODE.LT, 256)
        asc.select(d, bits, x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 256)

    np.testing.assert_array_equal(compute(body, X, Y), np.minimum(X, Y))


def test_gather_and_transpose():
    order = np.random.default_rng(0).permutation(256).astype(np.uint32)
    np.testing.assert_array_equal(compute(lambda d, x, at: asc.gather(d, x, at, 0, 256), X, 4 * order), X[order])
    square = X.astype(np.float16).reshape(16, 16)
    np.testing.assert_array_equal(compute(asc.transpose, square, out=square * 0), square.T)


def test_the_mask_register_and_counter_mode():
    def body(d, x):
        asc.set_mask_count()
        asc.set_vector_mask(100, asc.float32, asc.MaskMode.COUNTER)
        asc.muls(d, x, 2, 0, 1, asc.UnaryRepeatParams(), is_set_mask=False)

    np.testing.assert_array_equal(compute(body, X), np.r_[2 * X[:100], D[100:]])


def test_a_padded_copy_pads_each_burst():
    def kernel(x, z):
        pads = asc.DataCopyPadExtParams(asc.float32, True, 1, 4, 9)
        asc.data_copy_pad(ub(0, 16), asc.GlobalTensor(x), asc.DataCopyExtParams(2, 12, 8, 0), pads)
        sync(E.MTE2_MTE3)
        asc.data_copy(asc.GlobalTensor(z), ub(0, 16), 16)

    z = np.zeros(16, np.float32)
    ascsim.launch(kernel, np.arange(8, dtype=np.float32), z).raise_for_errors()
    assert z.tolist() == [9, 0, 1, 2, 9, 9, 9, 9, 9, 5, 6, 7, 9, 9, 9, 9]


def test_fresh_memory_is_nan():
    z = np.zeros(8, np.float32)
    ascsim.launch(lambda z: asc.data_copy(asc.GlobalTensor(z), ub(0, 8), 8), z)
    assert np.isnan(z).all()


def test_masks_of_numpy_numbers_and_of_bits_may_follow_each_other():
    def body(d):
        asc.duplicate(d, 1, np.int64(64), 1)
        asc.duplicate(d, 2, [np.uint64(0b110), 0], 1)
        asc.set_vector_mask(np.int32(1))
        asc.set_vector_mask(0, 0b1)
        asc.duplicate(d, 3, 0, 1, is_set_mask=False)

    assert compute(body)[:5].tolist() == [3, 2, 2, 1, 1]
