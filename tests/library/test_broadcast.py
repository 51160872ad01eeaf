"""Broadcast against NumPy, with no help from auto-sync."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from tests.support import ub
from tests.support.benches import A2, CHIPS, assert_clean, assert_only, filled, on_vector

strictly = partial(ascsim.launch, auto_sync=False)


def spread(dst_shape, src_shape, dtype, chip=A2, scratch_bytes=1 << 15):
    count, size = np.prod(src_shape), np.prod(dst_shape)
    src, dst = (np.arange(count + -count % 32) % 101).astype(dtype), filled(size + 32 + -size % 32, 111, dtype)

    def body(source, target):
        adv.broadcast(target, source, dst_shape, src_shape, ub(1 << 17, scratch_bytes, asc.uint8))

    result = on_vector(body, src, dst, chip=chip, run=strictly)
    np.testing.assert_array_equal(dst[:size], np.broadcast_to(src[:count].reshape(src_shape), dst_shape).ravel())
    assert (dst[size:] == 111).all()
    return result


def work(result):
    program = result.plan.program
    names = [program.instructions[number].op.name for number in program.cores[0].ids]
    return [name for name in names if name not in ("data_copy", "pipe_barrier")]


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dtype", ["f4", "f2", "i1"])
@pytest.mark.parametrize(
    ("dst_shape", "src_shape"),
    [
        ((70,), (1,)),
        ((70,), (70,)),
        ((5, 32), (5, 1)),
        ((19, 21), (19, 1)),
        ((48, 21), (48, 1)),
        ((300, 16), (300, 1)),
        ((11, 32), (1, 32)),
    ],
)
def test_it_repeats_the_source_and_writes_nothing_else(chip, dtype, dst_shape, src_shape):
    result = spread(dst_shape, src_shape, dtype, chip)
    if chip == "310P3" and src_shape[1:] == (1,) and src_shape[0] % 16:
        assert_only(result, "misaligned", "a source of whole blocks")
    else:
        assert_clean(result)


def test_the_310p_repeats_down_the_scratch_and_transposes():
    whole = spread((16, 24), (16, 1), "f4", "310P3", 32 + 16 * 24 * 4)
    assert work(whole) == ["duplicate", *["bitwise_or"] * 3, "transpose_images"]
    assert_clean(whole)
    least = spread((16, 24), (16, 1), "f4", "310P3", 32 + 3 * 32)
    assert work(least) == ["duplicate", *(["bitwise_or"] * 3 + ["transpose_images"]) * 2]
    assert_only(least, "out-of-bounds", "writes 800 bytes of a scratch that has 128. Give it 1,568")
    assert_clean(spread((2040, 2), (2040, 1), "f4", "310P3"))


def test_long_rows_and_many_rows_pass_the_fields_of_one_instruction():
    assert_clean(spread((3, 2048), (1, 2048), "f4"))
    assert_clean(spread((2100, 8), (2100, 1), "f4", scratch_bytes=3 << 14))


def test_a_small_scratch_takes_the_rows_in_turns():
    assert work(spread((20, 16), (20, 1), "f4")) == ["brcb", "copy"]
    assert work(spread((20, 16), (20, 1), "f4", scratch_bytes=256)) == ["brcb", "copy"] * 3
    assert work(spread((20, 9), (20, 1), "f4", scratch_bytes=768)) == ["brcb", "copy", "gather_mask"] * 3


def test_with_no_scratch_it_takes_the_spare_ub_and_leaves_normal_mode():
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(buffer, 4096)
        tile = buffer.get(asc.float32)
        asc.duplicate(tile, 1, 8)
        asc.set_mask_count()
        adv.broadcast(tile[64], tile, (8, 64), (8, 1))

    assert_clean(ascsim.launch(kernel))


def test_what_it_cannot_do_is_reported():
    def run(dst_shape, src_shape, scratch=4096):
        def body(x, y):
            adv.broadcast(y, x, dst_shape, src_shape, ub(1 << 17, scratch, asc.uint8))

        return on_vector(body, filled(64), filled(512))

    assert_only(run((4, 9), (1, 9)), "misaligned", "multiple of 8")
    assert_only(run((8, 8), (8, 1), 128), "out-of-bounds", "needs 256 bytes of scratch")
    with pytest.raises(ascsim.KernelError, match="cannot make"):
        run((8, 8), (2, 1))


@pytest.mark.parametrize("chip", CHIPS)
def test_a_first_row_can_be_repeated_in_place(chip):
    x = np.arange(11 * 24, dtype="f4")
    scratch = partial(ub, 1 << 17, 256, asc.uint8)
    assert_clean(on_vector(lambda x: adv.broadcast(x, x, (11, 24), (1, 24), scratch()), x, chip=chip, run=strictly))
    assert x.tolist() == [*range(24)] * 11
