"""Calls on bits, lists of blocks, pools, tiling records and printing, against NumPy or values worked out by hand."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import P, assert_same_timeline, codes, floats, ub
from tests.support.benches import BINARY, CHIPS, assert_among, assert_clean, assert_only, drain, filled, on_vector

RAMP = np.arange(256, dtype="f4")


@pytest.mark.parametrize(
    ("call", "dtype", "given", "expected"),
    [
        (lambda z: asc.shift_left(z, z, 1, 16), "u2", 0xAAAA, 0x5554),
        (lambda z: asc.shift_left(z, z, 1, 16), "i2", 0x4001, 0x0002),
        (lambda z: asc.shift_left(z, z, 4, 16), "i4", -3, -48),
        (lambda z: asc.shift_right(z, z, 1, 16), "u2", 0xAAAA, 0x5555),
        (lambda z: asc.shift_right(z, z, 2, 16), "i4", -7, -2),
        (lambda z: asc.shift_right(z, z, 2, 16, 1, asc.UnaryRepeatParams(), round_en=True), "i4", 6, 2),
        (lambda z: asc.bitwise_not(z, z, 16), "u2", 0x00FF, 0xFF00),
    ],
)
def test_calls_on_bits(call, dtype, given, expected):
    z = filled(16, given, dtype)
    assert_clean(on_vector(call, z))
    assert set(z) == {expected}


def test_a_shift_is_held_to_the_width_of_its_type():
    assert_only(on_vector(lambda z: asc.shift_left(z, z, 17, 16), filled(16, 0, "i2")), "field-range", "0 to 16")


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("pattern", "counted", "kept"),
    [
        (1, None, RAMP[:128:2]),
        (2, None, RAMP[1:128:2]),
        (6, None, RAMP[3:128:4]),
        (1, 20, RAMP[:20:2]),
        (None, None, [0, 2, 63, 65]),
    ],
)
def test_gather_mask_packs_what_its_pattern_keeps(chip, pattern, counted, kept):
    def body(z, x, bits):
        params = asc.GatherMaskParams(1, 1 if counted else 2, 8, 1)
        assert asc.gather_mask(z, x, pattern or bits, bool(counted), counted or 0, params) == len(kept)

    z, bits = filled(128, -1), np.array([5, 1 << 31, 0, 0, 0, 0, 0, 0, 2] + [0] * 7, "u4")
    assert_clean(on_vector(body, z, RAMP.copy(), bits, chip=chip))
    assert z.tolist() == [*kept] + [-1] * (128 - len(kept))


def rows_of(tile):
    return [tile[32 * row] for row in range(16)]


def addresses_of(tile):
    return [row.get_phy_addr() for row in rows_of(tile)]


def tensor_of(tile):
    listed = ub(tile.get_phy_addr() + 4096, 16, asc.uint64)
    for place, address in enumerate(addresses_of(tile)):
        listed.set_value(place, address)
    return listed


@pytest.mark.parametrize("listed", [rows_of, addresses_of, tensor_of])
def test_trans_data_to_5hd_transposes_a_square_in_each_repeat(listed):
    x, z = np.arange(512, dtype="f2").reshape(16, 32), filled((16, 32), 0, "f2")
    params = asc.TransDataTo5HDParams(False, False, 2, 1, 1)
    assert_clean(on_vector(lambda z, x: asc.trans_data_to_5hd(listed(z), listed(x), params), z, x))
    np.testing.assert_array_equal(z, np.hstack([x[:, :16].T, x[:, 16:].T]))


def test_a_comparison_may_go_through_the_register():
    def body(z, x, y, compares):
        compares and asc.compare(x, y, asc.CMPMODE.LT, 64, BINARY)
        asc.select(z, x, y, 2, BINARY, asc.SelMode.VSEL_CMPMASK_SPR)

    z, y = filled(128), filled(256, 9.5)
    assert_only(on_vector(partial(body, compares=False), z, RAMP.copy(), y), "uninitialised-read", "compare register")
    assert_clean(on_vector(partial(body, compares=True), z, RAMP.copy(), y))
    np.testing.assert_array_equal(z, np.where(np.arange(128) % 64 < 10, RAMP[:128], 9.5))


def test_select_may_rely_on_the_mask_of_the_core():
    def body(z, bits):
        asc.select(z, bits, z, 5, asc.SelMode(1), repeat_times=1, repeat_params=BINARY, is_set_mask=False)

    assert_clean(on_vector(body, z := filled(64), filled(32, 0, "u1")))
    assert set(z) == {5}


def test_the_pad_value_serves_copies_that_have_none():
    def kernel(x, z):
        asc.set_pad_value(7)
        asc.data_copy_pad(
            ub(0, 8), asc.GlobalTensor(x), asc.DataCopyExtParams(1, 20), asc.DataCopyPadParams(False, 1, 2)
        )
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 8), 8)

    z = filled(8)
    assert_clean(ascsim.launch(kernel, RAMP, z))
    assert z.tolist() == [7, 0, 1, 2, 3, 4, 7, 7]


def double(x, z, new_tile):
    for start in range(0, 256, 64):
        source, result = new_tile(0), new_tile(256)
        asc.data_copy(source, asc.GlobalTensor(x)[start], 64)
        asc.add(result, source, source, 64)
        asc.data_copy(asc.GlobalTensor(z)[start], result, 64)


def test_automatic_tensors_are_placed_once_and_ordered():
    z = filled(256)
    result = ascsim.launch(double, RAMP, z, lambda _: asc.LocalTensorAuto(asc.float32, (8, 8)))
    assert (result.findings, result.to_dict()["memory"]["UB"]["needed_bytes"]) == ((), 512)
    np.testing.assert_array_equal(z, 2 * RAMP)
    assert codes(ascsim.launch(double, RAMP, z, lambda address: ub(address, 64))) == ["race"]
    assert_clean(ascsim.launch(asc.jit(insert_sync=True)(double), RAMP, z, lambda address: ub(address, 64)))


def test_the_host_may_call_a_function_that_asks_for_ordering():
    assert asc.jit(insert_sync=True)(lambda n: n + 1)(1) == 2


def test_the_first_automatic_tensor_resets_only_what_an_earlier_kernel_left():
    def kernel(z, chooses):
        chooses and asc.set_atomic_add()
        asc.duplicate(tile := asc.LocalTensorAuto(asc.float32, 8), 1, 8)
        asc.data_copy(asc.GlobalTensor(z), tile, 8)

    device, z = ascsim.Device(), filled(8, 100)
    device.launch(kernel, z, True)
    assert z[0] == 101
    assert (device.launch(kernel, z, False).findings, z[0]) == ((), 1)


def test_pools_take_turns_at_the_same_memory():
    def kernel(places, second_bytes):
        pipe, first, second = asc.TPipe(), asc.TBufPool(), asc.TBufPool()
        pipe.init_buffer(asc.TBuf(), 96)
        pipe.init_buf_pool(first, 1024)
        pipe.init_buf_pool(second, 1024, first)
        for pool, nbytes in ((first, 512), (second, second_bytes), (first, 64)):
            pool.init_buffer(queue := asc.TQue(P.VECIN), 2, nbytes)
            places.append((tile := queue.alloc_tensor(asc.float32)).get_phy_addr())
            queue.free_tensor(tile)
            pool.reset()

    result = ascsim.launch(kernel, places := [], 256)
    assert (result.findings, places, result.to_dict()["memory"]["UB"]["needed_bytes"]) == ((), [96] * 3, 1120)
    assert_only(ascsim.launch(kernel, [], 544), "out-of-bounds", "1,088 bytes", "init_buf_pool")


def test_a_pipe_can_start_again_and_a_buffer_can_stand_for_a_queue():
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf()
        for nbytes in (4096, 64):
            pipe.init_buffer(buffer, nbytes)
            buffer.enque(tile := buffer.alloc_tensor(asc.float32))
            assert (buffer.deque(asc.float32), tile.get_length(), tile.get_phy_addr(2)) == (tile, nbytes, 8)
            assert asc.pop_stack_buffer(asc.uint8).get_phy_addr() == nbytes
            pipe.destroy()
            pipe.init()

    assert_clean(ascsim.launch(kernel))


def test_set_size_is_seen_by_a_replayed_body():
    def timing(mark):
        fill = mark(lambda tile: asc.duplicate(tile, 0, tile.get_size()))
        new_tile = mark(lambda: ub(0, 4096))

        def kernel(_):
            tiles = [new_tile() for _ in range(2)]
            for size in (4096, 4096, 64, 64, 2048):
                tiles[0].set_size(size)
                for tile in tiles:
                    fill(tile)

        return ascsim.launch(kernel, floats(1))

    assert_same_timeline(timing(asc.replayable), timing(lambda body: body))
    assert_only(ascsim.launch(lambda: ub(0, 8).set_size(9)), "out-of-bounds", "takes no more memory")


class Rows(asc.Struct):
    count = asc.Field(asc.uint16, default=3)


class Tiling(asc.Struct):
    pitch = asc.Field(asc.int32)
    scale = asc.Field(asc.float32, default=0.1)
    rows = asc.StructField(Rows)


def test_each_core_has_its_own_copy_of_a_struct():
    def kernel(tiling, seen):
        tiling.rows.count += 1
        seen.append((tiling.pitch, tiling.scale, tiling.rows.count))

    ascsim.launch(kernel, tiling := Tiling(pitch=8), seen := [], block_dim=2)
    assert (seen, tiling.rows.count) == ([(8, float(np.float32(0.1)), 4)] * 2, 3)


def test_the_fields_of_a_struct_keep_their_types():
    def kernel(x, tiling):
        asc.GlobalTensor(x).get_value(tiling.rows.count * tiling.pitch)

    assert_only(ascsim.launch(kernel, floats(1 << 32), Tiling(pitch=1 << 30)), "field-range", "does not fit int32")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (Tiling, "pitch has no default"),
        (lambda: Tiling(pitch=1, scael=2), "Did you mean 'scale'"),
        (lambda: Rows(count=65_536), "uint16, which cannot hold 65536"),
        (lambda: Tiling(pitch=1, rows=3), "must be a Rows"),
    ],
)
def test_a_struct_refuses_what_it_cannot_hold(make, words):
    with pytest.raises(ascsim.KernelError, match=words):
        make()


def show(x):
    tile, source = ub(64, 32, name="tile"), asc.GlobalTensor(x)
    asc.data_copy(tile, source, 32)
    drain()
    asc.printf("%2d%% of %s: %.2f %x\n", 7, "it", tile(3), -1)
    asc.dump_tensor(tile[8:], 5, 2)
    asc.dump_tensor(source[30:], 6, 2)
    print(tile[29:])


def test_printing(capsys):
    assert_clean(ascsim.launch(show, RAMP))
    assert capsys.readouterr().out.splitlines() == [
        "LocalTensor('tile' + 116 bytes, 3 x fp32 in UB at 180: [29., 30., 31.])",
        " 7% of it: 3.00 ffffffff",
        "AIV0 dump_tensor 5: 'tile' + 32 bytes, 2 x fp32 in UB at 96: [8., 9.]",
        "AIV0 dump_tensor 6: 'x' + 120 bytes, 2 x fp32 in GM: [30., 31.]",
    ]
    ascsim.launch(show, floats(32))
    shown = capsys.readouterr().out
    assert (shown.count("values not computed"), " 7% of it: ? ffffffff" in shown) == (3, True)


def test_printf_prints_once_for_each_call_even_if_the_kernel_starts_again_or_raises(capsys):
    def kernel(_):
        for _ in range(3):
            asc.replayable(asc.printf)("a")
        asc.ascend_is_aic()
        asc.printf("%d %d", 1)

    with pytest.raises(ascsim.KernelError, match="2 conversions, and there are 1 values"):
        ascsim.launch(kernel, floats(1))
    assert capsys.readouterr().out == "aaa"


def test_a_dump_past_the_end_is_cut_short():
    assert_among(ascsim.launch(lambda: asc.dump_tensor(ub(0, 8), 0, 9)), "out-of-bounds", "has 8")
