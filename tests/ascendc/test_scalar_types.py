"""The scalar types and casts of our C++ headers, against NumPy. The C++ is in calls/system.cpp."""

import ml_dtypes
import numpy as np

from tests.ascendc.calls.cases import run


def assert_same_bits(found, wanted):
    is_number = ~np.isnan(wanted.astype(np.float32))
    assert np.isnan(found[~is_number].astype(np.float32)).all()
    assert found[is_number].tobytes() == wanted[is_number].tobytes()


def test_narrow_floats_round_as_numpy_does():
    rng = np.random.default_rng(1)
    edges = [0, np.inf, np.nan, 65504, 65519.996, 65520, 2**-24, 2**-25, 1.5 * 2**-24, 2**-14, 1e-40, 3.4e38]
    bits = (rng.integers(100, 144, 250) << 23 | rng.integers(0, 2**23, 250)).astype(np.uint32)
    half_ties, brain_ties = bits[:125] >> 13 << 13 | 1 << 12, bits[125:] >> 16 << 16 | 1 << 15
    sizes = np.concatenate([np.float32(edges), np.concatenate([bits, half_ties, brain_ties]).view(np.float32)])
    x, z = np.concatenate([sizes, -sizes]), np.zeros((1024, 2), np.uint64)
    run("narrow_floats", x, z)
    with np.errstate(all="ignore"):
        half, brain = x.astype(np.float16), x.astype(ml_dtypes.bfloat16)
        truncated = half.view(np.uint16) - (abs(half) > abs(x))
        odd = np.where(np.isnan(x), half, (truncated | (half != x)).view(np.float16))
        wanted = [half, brain, odd, half * np.float16(0.3) + np.float16(1)]
    for column, values in enumerate(wanted):
        assert_same_bits(z.view(values.dtype)[:, column], values)
    for column, values in enumerate((half, brain), 2):
        assert_same_bits(z.view(np.float32)[:, column], values.astype(np.float32))


def test_scalar_casts_to_whole_numbers():
    x = np.float32([*np.arange(-7, 8, 0.25), 0.49999997, 8388609, 3e9, -3e9])
    z, exact = np.zeros((64, 4), np.int32), x.astype(np.float64)
    run("whole_numbers", x, z)
    wanted = [np.rint(exact), np.floor(exact), np.ceil(exact), np.trunc(exact + np.copysign(0.5, exact))]
    assert z.T.tolist() == np.clip(wanted, -(2**31), 2**31 - 1).tolist()


def test_counts_of_bits():
    words, z = [0, 1, 6, 0xF7, 0x0100000000000020, 1 << 63, 2**64 - 8, 2**64 - 1], np.zeros((8, 7), np.int64)
    run("bit_counts", np.array(words, np.uint64), z)
    for word, row in zip(words, z.tolist(), strict=True):
        text = f"{word:064b}"
        like_sign = max(text.find("01"[text[0] == "0"]), 0) - 1
        lowest = [text[::-1].find(bit) for bit in "10"]
        assert row == [
            64 - word.bit_length(),
            text.count("1"),
            text.count("0"),
            *lowest,
            like_sign,
            (word % 16 ^ 8) - 8,
        ]
